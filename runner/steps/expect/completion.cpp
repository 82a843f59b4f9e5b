#include "runner/steps/expect/completion.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "runner/engine/completion_text.hpp"
#include "runner/engine/diagnosis.hpp"
#include "runner/scenario/verbs_names.hpp"
#include "runner/steps/expect/fields.hpp"

namespace hcasim::runner {
namespace {

using namespace type;

struct WcField {
  std::string_view name;
  Type type;
  /// Null for `qp_context`, which is not in the completion itself.
  uint64_t (*get)(const WorkCompletion&);
  std::string_view help;
};

template <auto Member>
uint64_t member(const WorkCompletion& wc) {
  return wc.*Member;
}

// clang-format off
const std::vector<WcField>& wc_fields() {
  using W = WorkCompletion;
  static const std::vector<WcField> fields{
    {"wr_id", integer(), member<&W::wr_id>, "The request's"},
    {"status", choice(names::kWcStatuses), member<&W::status>, "By default success, unless a `vendor_err`, `syndrome` or `reason` is expected"},
    {"opcode", choice(names::kWcOpcodes), member<&W::opcode>, "Valid only on success"},
    {"vendor_err", bits(64), member<&W::vendor_err>, "The adapter's own error code"},
    {"byte_len", size(0, kAny), member<&W::byte_len>, "Bytes received or read. A datagram counts 40 more, for the GRH"},
    {"imm_data", bits(64), [](const W& wc) -> uint64_t { return be32toh(wc.imm_data); }, "As a number"},
    {"invalidated_rkey", bits(64).or_name_of("buffer or window"), [](const W& wc) -> uint64_t { return wc.invalidated_rkey; }, "Of a `send_with_inv`"},
    {"qp", bits(64).or_name_of("QP"), member<&W::qp_num>, "`qp_num`"},
    {"qp_context", bits(64), nullptr, "The context of the QP that `qp_num` leads to"},
    {"src_qp", bits(64).or_name_of("QP"), member<&W::src_qp>, "The sender of a datagram"},
    {"wc_flags", choice_set(names::kWcFlags), member<&W::wc_flags>, "Exactly these"},
    {"pkey_index", integer(), member<&W::pkey_index>, "Valid only on the special QPs"},
    {"slid", bits(64).or_name_of("host"), member<&W::slid>, "The sender's LID; a host's name stands for any of its LIDs"},
    {"sl", integer(), member<&W::sl>, "Service level. On RoCE, libmlx5 gives the header type here"},
    {"dlid_path_bits", integer(), member<&W::dlid_path_bits>, "The low bits of the LID that it was sent to"},
    {"timestamp", integer(), member<&W::timestamp>, "Cycles of the core clock, on a CQ with `timestamps`"}};
  return fields;
}

const Table& wc_keys() {
  static const Table table = [] {
    Keys<WcExpectation> keys("wc", "What the provider returned. Each value is a match.");
    for (const WcField& field : wc_fields()) keys.key(field.name, &WcExpectation::fields, field.type, field.help);
    return Table(keys);
  }();
  return table;
}

Table family_keys(std::string_view name, const Family& family) {
  return keys_of_cqe<FamilyExpectation>(name, "The CQE's own fields, as the adapter wrote them. Each value is a match.", family)
    .key("wc", &FamilyExpectation::wc, record(wc_keys), "What only this family's provider returns");
}
const Table& mlx4_keys() {
  static const Table table = family_keys("mlx4 CQE", mlx4::family());
  return table;
}
const Table& mlx5_keys() {
  static const Table table = family_keys("mlx5 CQE", mlx5::family());
  return table;
}

const FamilyExpectation& for_family(const CompletionExpectation& expected, const Host& host) {
  return host.is_mlx5() ? expected.mlx5 : expected.mlx4;
}

}  // namespace

const Table& completion_keys() {
  using S = CompletionExpectation;
  static const Table table = Keys<S>("completion", "One expected completion. What is not stated does not matter.")
    .key("wc", &S::wc, record(wc_keys), "What the provider returned")
    .key("mlx4", &S::mlx4, record(mlx4_keys), "Checked on mlx4 only")
    .key("mlx5", &S::mlx5, record(mlx5_keys), "Checked on mlx5 only")
    .key("reason", &S::reason, record(reason_keys), "Why it failed")
    .key("count", &S::count, integer(1), "This many completions in a row are like this");
  return table;
}
// clang-format on

CompletionCheck::CompletionCheck(Run& run, const Cq& cq, const CompletionExpectation& expectation)
    : expected(expectation), run_(run), cq_(cq), cqe_(for_family(expected, cq.host).cqe) {
  const Matches& own = for_family(expected, cq.host).wc.fields;
  for (const Matches* matches : {&expected.wc.fields, &own}) {
    for (const Match& match : matches->all) {
      if (matches != &own && own.has(match.key->name)) continue;
      wc_.push_back({&match, std::ranges::find(wc_fields(), match.key->name, &WcField::name)->get});
    }
    allows_failure_ |= matches->has("status") || matches->has("vendor_err");
  }
  allows_failure_ |= expected.reason || cqe_.has("syndrome") || cqe_.has("vendor_err");
  if (!cqe_.all.empty()) run.journal.keep_cqes();
}

uint64_t CompletionCheck::qp_context(const WorkCompletion& wc) const {
  const Qp* qp = run_.objects.qp_numbered(cq_.host.node, Qpn{wc.qp_num});
  return qp != nullptr && qp->exists() ? reinterpret_cast<uintptr_t>(qp->handle->qp_context) : 0;
}

void CompletionCheck::operator()(const Polled& polled) const {
  const WorkCompletion& wc = polled.wc;
  Mismatches mismatches(run_, cq_.host);
  if (wc.status != IBV_WC_SUCCESS && !allows_failure_) {
    mismatches.add(expected.place, "wc.status", "success",
                   choice(names::kWcStatuses).show_number(wc.status));
  }
  for (const auto& [match, get] : wc_) {
    mismatches.compare("wc", *match, get != nullptr ? get(wc) : qp_context(wc));
  }
  if (polled.cqe) {
    mismatches.compare_cqe(cqe_, polled.cqe->entry(), polled.cqe->setting);
  } else if (!cqe_.all.empty()) {
    mismatches.add(expected.place, "CQE", "one that the adapter wrote", "none");
  }
  if (const auto& reason = expected.reason) {
    if (!polled.reason) {
      mismatches.add(reason->place, "reason", reason->show(), "none");
    } else if (!reason->holds(polled.reason->reason.cause, explain(run_, cq_, polled))) {
      mismatches.add(reason->place, "reason", reason->show(),
                     info(polled.reason->reason.cause).name);
    }
  }
  if (!mismatches) return;
  // Only the peer knows why it refused or dropped a request.
  const bool by_peer = wc.status >= IBV_WC_REM_INV_REQ_ERR;
  mismatches.fail(describe_completion(run_, cq_, polled) + (by_peer ? other_errors(run_) : ""));
}

}  // namespace hcasim::runner
