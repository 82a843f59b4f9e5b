#pragma once

namespace hcasim {

/// A member function bound to its object: two words, and no allocation.
template <class... Args>
class Callback {
 public:
  Callback() = default;

  template <auto Method, class Object>
  static Callback to(Object* object) {
    return {object, [](void* self, Args... args) {
              (static_cast<Object*>(self)->*Method)(static_cast<Args&&>(args)...);
            }};
  }

  explicit operator bool() const { return call_ != nullptr; }
  void operator()(Args... args) const { call_(object_, static_cast<Args&&>(args)...); }

 private:
  Callback(void* object, void (*call)(void*, Args...)) : object_(object), call_(call) {}

  void* object_ = nullptr;
  void (*call_)(void*, Args...) = nullptr;
};

}  // namespace hcasim
