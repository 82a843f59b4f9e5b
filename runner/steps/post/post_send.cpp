#include "runner/objects/qp_rings.hpp"
#include "runner/steps/kinds.hpp"
#include "runner/steps/post/send_request.hpp"

namespace hcasim::runner {
namespace {

struct Patch {
  uint32_t offset = 0;
  Data data;
};

struct PostSend : VerbStep {
  Ref qp;
  SendSpec request;
  std::vector<SendSpec> requests;
  std::optional<uint32_t> bad_wr;
  std::vector<Patch> patches;

  void declare(Needs& needs) const override { needs.no_blueflame |= !patches.empty(); }
  Action prepare(Run& run) const override;
};

class SendList {
 public:
  SendList(Run& run, const PostSend& step)
      : run_(run),
        step_(step),
        qp_(run.objects.qps[step.qp]),
        cost_(from_ns(run.profile().host.post_ns)) {
    if (qp_.spec.type == IBV_QPT_XRC_RECV || qp_.spec.type == kQptDct)
      refuse(step.qp.place, qp_.title() + " has no send queue");
    if (step.requests.empty()) add(step.request);
    for (const SendSpec& request : step.requests) add(request);
    list_.resize(items_.size());
    link_list(list_);
    check();
  }

  void post() {
    qp_.require(step_.place);
    for (size_t i = 0; i < list_.size(); ++i) {
      if (const int error = items_[i].request->fill(list_[i])) {
        return run_.expect_errno(step_.place, qp_, "ibv_create_ah", step_.error, error);
      }
    }
    run_.spend(cost_ * list_.size());
    std::optional<QpRings> rings;
    if (!step_.patches.empty()) rings.emplace(qp_);
    size_t accepted = 0;
    const int error = call_provider(accepted);
    // The doorbell is still on its way, so the adapter has not fetched the WQE.
    for (const auto& [offset, data] : step_.patches) {
      write_ring(rings->send, rings->next_send, offset, data);
    }
    for (size_t i = 0; i < accepted; ++i) {
      const auto& [request, opcode] = items_[i];
      request->posted(list_[i]);
      run_.announce(qp_, {raw(qp_.number), true, false, list_[i].wr_id, opcode, request->length()},
                    request->flags);
    }
    run_.expect_errno(step_.place, qp_, "the post", step_.error, error);
    expect_bad_wr(step_.place, step_.bad_wr, accepted);
  }

 private:
  struct Item {
    SendRequest* request;
    std::string_view opcode;
  };

  void add(const SendSpec& spec) {
    items_.insert(
        items_.end(), spec.count,
        {&requests_.emplace_back(run_, spec, qp_), names::kSendOpcodes.name_of(spec.opcode)});
  }

  void check() const {
    for (const SendRequest& request : requests_) {
      if (request.binds_type1() && list_.size() > 1) {
        refuse(request.spec.place, "a type 1 window is bound by a call of its own, not in a list");
      }
    }
    const SendSpec& first = requests_.front().spec;
    if (!step_.patches.empty() && !qp_.host.is_mlx5() && list_.size() == 1 &&
        (first.is_inline || first.opcode == IBV_WR_RDMA_READ)) {
      refuse(step_.place, "patch: libmlx4 sends this WQE with its doorbell; post it in a list");
    }
  }

  int call_provider(size_t& accepted) {
    if (qp_.spec.type == kQptDci) {
      std::vector<DcAddress> addresses(items_.size());
      std::ranges::transform(items_, addresses.begin(),
                             [](Item item) { return item.request->dc_address(); });
      const int error = post_to_dci(qp_.handle, list_, addresses);
      accepted = error == 0 ? list_.size() : 0;
      return error;
    }
    ibv_send_wr& first = list_.front();
    if (requests_.front().binds_type1()) {
      ibv_mw_bind bind{first.wr_id, first.send_flags, first.bind_mw.bind_info};
      const int error = errno_of_post(ibv_bind_mw(qp_.handle, first.bind_mw.mw, &bind));
      qp_.host.testbed.collect_doorbells(qp_.host.node);
      accepted = error == 0 ? 1 : 0;
      return error;
    }
    ibv_send_wr* bad = nullptr;
    const int error = errno_of_post(ibv_post_send(qp_.handle, &first, &bad));
    accepted = bad == nullptr ? list_.size() : bad - &first;
    return error;
  }

  Run& run_;
  const PostSend& step_;
  Qp& qp_;
  Time cost_;
  std::deque<SendRequest> requests_;
  std::vector<Item> items_;
  std::vector<ibv_send_wr> list_;
};

Action PostSend::prepare(Run& run) const {
  return [list = std::make_shared<SendList>(run, *this)] { list->post(); };
}

using namespace type;

// clang-format off
const Table& patch_keys() {
  static const Table table = Keys<Patch>("patch", "Bytes that replace the provider's, before the adapter fetches the WQE. A scenario with one runs libmlx5 without BlueFlame.")
    .key("offset", &Patch::offset, size(0, 1 << 20), "From the start of the post's first WQE")
    .required("data", &Patch::data, record(data_keys), "The new bytes");
  return table;
}

const Table& post_send_keys() {
  using S = PostSend;
  static const Table table = keys_of_verb<S>("post_send", "Posts to a send queue, in one call. `errno` also covers making the address handle.")
    .required("qp", &S::qp, name_of("QP"), "Whose send queue")
    .include(&S::request, send_keys)
    .key("requests", &S::requests, record(send_keys), "A list of requests instead of one")
    .plural("requests")
    .key("bad_wr", &S::bad_wr, integer(0, 1 << 30), "With `errno`: how many requests come before the one that is refused")
    .key("patch", &S::patches, record(patch_keys), "Make a WQE that no provider would");
  return table;
}
// clang-format on

}  // namespace

void add_send_steps(StepKinds& kinds) { kinds.push_back(step_kind<PostSend>(post_send_keys)); }

}  // namespace hcasim::runner
