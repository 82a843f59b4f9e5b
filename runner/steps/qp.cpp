#include <fmt/core.h>

#include <algorithm>

#include "runner/steps/fields.hpp"
#include "runner/steps/kinds.hpp"

namespace hcasim::runner {
namespace {

using namespace type;

struct ModifyQp : VerbStep {
  Ref qp;
  std::optional<ibv_qp_state> state;
  bool en_sqd_async_notify = false;
  QpAttributes attributes;

  Action prepare(Run& run) const override {
    return [this, &run, &target = run.objects.qps[qp]] {
      target.require(place);
      run.note(target, "modify_qp", state ? names::kQpStates.name_of(*state) : "");
      const int actual = target.modify(state, attributes, en_sqd_async_notify);
      if (actual == 0 && state == IBV_QPS_RESET) run.journal.forget(target);
      if (actual == 0 && state == IBV_QPS_ERR) run.journal.failures.fail_on_purpose(target);
      run.expect_errno(place, target, "ibv_modify_qp", error, actual);
    };
  }
};

struct LimitRate : VerbStep {
  Ref qp;
  uint32_t rate_limit = 0;
  uint32_t max_burst_sz = 0;

  Action prepare(Run& run) const override {
    return [this, &run, &target = run.objects.qps[qp]] {
      target.require(place);
      run.note(target, "modify_qp_rate_limit");
      ibv_qp_rate_limit_attr limit{.rate_limit = rate_limit, .max_burst_sz = max_burst_sz};
      run.expect_errno(place, target, "ibv_modify_qp_rate_limit", error,
                       errno_from(ibv_modify_qp_rate_limit(target.handle, &limit)));
    };
  }
};

struct Connect : VerbStep {
  std::vector<Ref> qps;

  void review(Review& review) const override {
    if (qps.empty()) review.pointless(place, "connect: the list is empty; name the QPs");
  }
  Action prepare(Run& run) const override {
    return [this, &run] {
      for (const Ref& name : qps) {
        Qp& target = run.objects.qps[name];
        target.require(place);
        run.note(target, "connect");
        int actual = target.modify(IBV_QPS_RESET, {});
        if (actual == 0) {
          run.journal.forget(target);
          actual = target.walk_to(IBV_QPS_RTS);
        }
        run.expect_errno(place, target, "ibv_modify_qp", error, actual);
      }
    };
  }
};

struct QpField {
  std::string_view name;
  Type type;
  uint64_t (*get)(const ibv_qp_attr&);
  /// Which types of QP have it; null for all.
  bool (*applies_to)(ibv_qp_type) = nullptr;
};

bool is_datagram(ibv_qp_type type) { return type == IBV_QPT_UD; }
bool has_peer(ibv_qp_type type) { return !is_datagram(type) && type != IBV_QPT_RAW_PACKET; }
bool is_reliable(ibv_qp_type type) { return has_peer(type) && type != IBV_QPT_UC; }

template <auto Member>
uint64_t member(const ibv_qp_attr& attr) {
  return attr.*Member;
}
template <auto Member>
uint64_t capacity(const ibv_qp_attr& attr) {
  return attr.cap.*Member;
}

const std::vector<QpField>& qp_fields() {
  using A = ibv_qp_attr;
  static const std::vector<QpField> fields{
      {"state", choice(names::kQpStates), member<&A::qp_state>},
      {"sq_draining", flag(), member<&A::sq_draining>},
      {"mtu", choice(names::kMtus), member<&A::path_mtu>},
      {"sq_psn", bits(64).of_width(24), member<&A::sq_psn>},
      {"rq_psn", bits(64).of_width(24), member<&A::rq_psn>},
      {"dest_qp_num", bits(64).of_width(24).or_name_of("QP"), member<&A::dest_qp_num>, has_peer},
      {"qkey", bits(64).of_width(32), member<&A::qkey>, is_datagram},
      {"access", choice_set(names::kAccess), member<&A::qp_access_flags>},
      {"timeout", integer().of_width(5), member<&A::timeout>, is_reliable},
      {"retry_cnt", integer().of_width(3), member<&A::retry_cnt>, is_reliable},
      {"rnr_retry", integer().of_width(3), member<&A::rnr_retry>, is_reliable},
      {"min_rnr_timer", integer().of_width(5), member<&A::min_rnr_timer>, is_reliable},
      {"max_rd_atomic", integer().of_width(8), member<&A::max_rd_atomic>, is_reliable},
      {"max_dest_rd_atomic", integer().of_width(8), member<&A::max_dest_rd_atomic>, is_reliable},
      {"max_send_wr", integer().of_width(32), capacity<&ibv_qp_cap::max_send_wr>},
      {"max_recv_wr", integer().of_width(32), capacity<&ibv_qp_cap::max_recv_wr>},
      {"max_inline_data", integer().of_width(32), capacity<&ibv_qp_cap::max_inline_data>}};
  return fields;
}

const QpField& qp_field_of(const Match& match) {
  return *std::ranges::find(qp_fields(), match.key->name, &QpField::name);
}

struct QueryQp : VerbStep {
  Ref qp;
  Matches fields;

  void review(Review& review) const override {
    if (error == 0 && fields.all.empty()) {
      review.pointless(place, "query_qp: no attribute is compared; add one, such as 'state: rts'");
    }
    if (error != 0 && !fields.all.empty()) {
      refuse(place, "query_qp: a call that fails returns no attributes; delete them, or 'errno'");
    }
    const ibv_qp_type type = review.qp(qp).type;
    for (const Match& match : fields.all) {
      const auto applies_to = qp_field_of(match).applies_to;
      if (applies_to == nullptr || applies_to(type)) continue;
      refuse(match.place, fmt::format("{}: QP {} is {}, and has no such attribute; delete it",
                                      match.key->name, qp.name, names::kQpTypes.name_of(type)));
    }
  }

  Action prepare(Run& run) const override {
    return [this, &run, &target = run.objects.qps[qp]] {
      target.require(place);
      constexpr int kEveryAttribute = (IBV_QP_DEST_QPN << 1) - 1;
      ibv_qp_attr attr{};
      ibv_qp_init_attr init{};
      run.expect_errno(place, target, "ibv_query_qp", error,
                       errno_from(ibv_query_qp(target.handle, &attr, kEveryAttribute, &init)));
      Mismatches mismatches(run, target.host);
      for (const Match& match : fields.all) {
        mismatches.compare("query_qp", match, qp_field_of(match).get(attr));
      }
      if (mismatches) mismatches.fail();
      const Match* state = fields.find("state");
      if (state != nullptr && !state->holds(IBV_QPS_RTS))
        run.journal.failures.expect_failed(&target);
    };
  }
};

template <bool Joins>
struct Membership : VerbStep {
  Ref qp;
  Ref group;

  Action prepare(Run& run) const override {
    return [this, &run, &member = run.objects.qps[qp], &to = run.objects.groups[group]] {
      member.require(place);
      run.note(member, Joins ? "attach" : "detach", to.name);
      run.expect_errno(place, member, Joins ? "ibv_attach_mcast" : "ibv_detach_mcast", error,
                       Joins ? member.attach(to) : member.detach(to));
    };
  }
};

// clang-format off
const Table& modify_qp_keys() {
  using S = ModifyQp;
  static const Table table = keys_of_verb<S>("modify_qp", "One `ibv_modify_qp`, with the attributes stated here and those that the transition requires.")
    .required("qp", &S::qp, name_of("QP"), "Which QP")
    .key("state", &S::state, choice(names::kQpStates), "By default it keeps its state")
    .key("en_sqd_async_notify", &S::en_sqd_async_notify, flag(), "With `state: sqd`, ask for `sq_drained`")
    .include(&S::attributes, qp_attribute_keys);
  return table;
}

const Table& limit_rate_keys() {
  using S = LimitRate;
  static const Table table = keys_of_verb<S>("modify_qp_rate_limit", "Packet pacing, which Linux has for raw Ethernet QPs on mlx5.")
    .required("qp", &S::qp, name_of("QP"), "Which QP")
    .required("rate_limit", &S::rate_limit, integer(0, 0xffffffff), "In kb/s; 0 ends the pacing")
    .key("max_burst_sz", &S::max_burst_sz, size(0, 0xffffffff), "What may leave at once after a time of silence; by default one frame");
  return table;
}

const Table& connect_keys() {
  static const Table table = keys_of_verb<Connect>("connect", "Takes QPs through RESET to RTS, as set-up would.")
    .shorthand("qps")
    .required("qps", &Connect::qps, name_of("QP"), "Which QPs; to start a connection afresh, both");
  return table;
}

const Table& query_qp_keys() {
  static const Table table = [] {
    auto keys = keys_of_verb<QueryQp>("query_qp", "Checks what `ibv_query_qp` returns.");
    keys.required("qp", &QueryQp::qp, name_of("QP"), "Which QP");
    for (const QpField& field : qp_fields()) keys.key(field.name, &QueryQp::fields, field.type, "A match");
    return Table(keys);
  }();
  return table;
}

template <bool Joins>
const Table& membership_keys() {
  using S = Membership<Joins>;
  static const Table table = keys_of_verb<S>(Joins ? "attach_mcast" : "detach_mcast", Joins ? "A UD QP joins a group." : "A UD QP leaves a group.")
    .required("qp", &S::qp, name_of("QP"), "Which QP")
    .required("group", &S::group, name_of("group"), "Which group");
  return table;
}
// clang-format on

}  // namespace

void add_qp_steps(StepKinds& kinds) {
  kinds.push_back(step_kind<ModifyQp>(modify_qp_keys));
  kinds.push_back(step_kind<LimitRate>(limit_rate_keys));
  kinds.push_back(step_kind<Connect>(connect_keys));
  kinds.push_back(step_kind<QueryQp>(query_qp_keys));
  kinds.push_back(step_kind<Membership<true>>(membership_keys<true>));
  kinds.push_back(step_kind<Membership<false>>(membership_keys<false>));
}

}  // namespace hcasim::runner
