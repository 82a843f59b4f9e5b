#include "runner/steps/expect/fields.hpp"

#include <fmt/core.h>

namespace hcasim::runner {
namespace {

bool is_local_qp(const Key& key) { return key.name == "qp" || key.name == "qpn"; }

}  // namespace

Type cqe_field_type(const CqeField& field) {
  // Any number can be expected; one that the field cannot hold fails like any other.
  const Type number = type::bits(64);
  const std::string_view name = field.name;
  if (name == "qpn" || name == "rqpn") return number.or_name_of("QP");
  if (name == "rlid" || name == "slid" || name == "smac") return number.or_name_of("host");
  if (name.starts_with("imm")) return number.or_name_of("buffer or window");
  return number;
}

bool Mismatches::has_number(const Key& key, const Ref& name, uint64_t number) const {
  Objects& objects = run_.objects;
  if (key.type.refers_to == "QP") {
    const Qp& qp = objects.qps[name];
    return raw(qp.number) == number && (!is_local_qp(key) || &qp.host == &host_);
  }
  if (key.type.refers_to != "host") return objects.buffer_or_window(name).rkey == number;
  const PortIdentity port = run_.testbed.identity(objects.hosts[name].node);
  return key.name == "smac" ? raw(port.mac) == number : (number ^ port.lid) >> port.lmc == 0;
}

std::string Mismatches::show(const Key& key, uint64_t number) const {
  std::string text = key.type.show_number(number);
  if (key.type.refers_to != "QP") return text;
  for (const Qp& qp : run_.objects.qps) {
    if (has_number(key, {qp.name}, number)) return fmt::format("{} ({})", qp.name, text);
  }
  return text;
}

void Mismatches::compare(std::string_view group, const Match& match, uint64_t actual) {
  const Key& key = *match.key;
  const auto names = [&](const Ref& name, uint64_t number) {
    return has_number(key, name, number);
  };
  if (match.holds(actual, names)) return;
  add(match.place, fmt::format("{}.{}", group, key.name), match.show(), show(key, actual));
}

void Mismatches::compare_cqe(const Matches& matches, ConstBytes entry, CqeSetting setting) {
  const Family& family = *run_.profile().family;
  const ConstBytes cqe = family.cqe.within(entry);
  const CqeTraits traits = family.cqe.traits(cqe, setting);
  for (const Match& match : matches.all) {
    const CqeField& field = *family.cqe.find(match.key->name);
    if (field.valid_in(traits)) {
      compare(family.name, match, field.get(cqe));
    } else {
      add(match.place, fmt::format("{}.{}", family.name, field.name), match.show(),
          "a kind of CQE that has no such field");
    }
  }
}

void Mismatches::add(Place place, std::string_view field, std::string_view expected,
                     std::string_view actual) {
  if (!text_.empty()) text_ += '\n';
  text_ += place.says(fmt::format("{}: expected {}, got {}", field, expected, actual));
}

void Mismatches::fail(std::string_view context) const {
  throw Failure({}, context.empty() ? text_ : fmt::format("{}\n{}", text_, context));
}

}  // namespace hcasim::runner
