#pragma once

#include "tests/fuzz/support/adapter/bench.hpp"

namespace hcasim::fuzz {

/// A QP that sends to another on the same bench, with a CQ and keys of every kind. It ends the
/// process if the adapter touches data that no key of theirs covers.
class Connection : Listener {
 public:
  /// The kinds of step that it takes.
  enum class Action : uint8_t {
    /// The bytes are a WQE. The operand has `SendFlag`s.
    send,
    /// The bytes are a WQE.
    receive,
    /// The bytes go to the QPs' UAR, at the operand.
    doorbell,
    /// The bytes go over a ring or the doorbell records, at the operand.
    scribble,
    /// For as many times 100 ns as the operand's low byte says.
    wait,
    /// As many packets as the operand says.
    lose,
    /// The operand names a QP and a `Transition`.
    move,
    count,
  };
  enum SendFlag : uint8_t {
    kBlueFlame = 1,
    kNoDoorbell = 2,
    /// Its size, index, QP number and signature are not filled in.
    kAsItIs = 4,
  };

  /// The region leaves out this much of the bench's `data` at each end.
  static constexpr uint32_t kMargin = 1000;
  static constexpr uint64_t kRegionStart = 0x7000000 + kMargin;
  static constexpr uint32_t kRegionSize = 4 * kPageSize - 2 * kMargin;
  /// Among the region's addresses, so that a request goes there if only its key changes.
  static constexpr uint64_t kConstantsStart = kRegionStart - kMargin + kPageSize;
  static constexpr uint32_t kQkey = 0x11111111;
  static constexpr uint64_t kDcKey = 0x2222222222222222;
  static constexpr Gid kGroup{0xff, 0x0e, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1};

  struct Keys {
    uint32_t region;
    /// The bench's `constants`, for reading only.
    uint32_t constants;
    /// All of `data`, in another protection domain.
    uint32_t foreign;
    std::array<uint32_t, 2> type1_and_type2_windows;
  };
  struct Qp {
    Qpn number{};
    QpContext context;
    /// How many slots have been filled.
    uint16_t posted = 0;
  };

  explicit Connection(Bench& owner);

  void take(const Step& step);
  /// Lets the adapter come to rest, and checks the memory.
  void finish();

  Bench& bench;
  Keys keys{};
  Cqn cq{};
  Srqn srq{};
  SrqContext srq_context;
  Qp sender;
  Qp receiver;
  std::vector<shim::FlowId> flows;

 private:
  void create_keys(Pdn pd);
  void create_qps(const QpContext& common);
  void steer_frames(const QpContext& common);
  void post_send(ConstBytes bytes, uint8_t flags);
  void post_receive(ConstBytes bytes);
  void move(Qp& qp, Transition transition);
  void count_in_record(BusAddress record, Field counter, uint16_t count);
  void on_event(const Event& event) override;
};

}  // namespace hcasim::fuzz
