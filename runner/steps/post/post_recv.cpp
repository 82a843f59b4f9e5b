#include "runner/steps/kinds.hpp"
#include "runner/steps/post/sge_list.hpp"

namespace hcasim::runner {
namespace {

struct PostRecv : VerbStep {
  Ref qp;
  Ref srq;
  RequestSpec request;
  std::vector<RequestSpec> requests;
  std::optional<uint32_t> bad_wr;

  Action prepare(Run& run) const override;
};

class ReceiveList {
 public:
  ReceiveList(Run& run, const PostRecv& step)
      : run_(run),
        step_(step),
        qp_(run.objects.qps.find(step.qp)),
        srq_(run.objects.srqs.find(step.srq)),
        queue_(choose_queue()),
        cost_(from_ns(run.profile().host.post_receive_ns)) {
    if (step.requests.empty()) add(step.request);
    for (const RequestSpec& request : step.requests) add(request);
    link_list(list_);
  }

  void post() {
    queue_.require(step_.place);
    for (SgeArray& sges : memory_) sges.refresh();
    run_.spend(cost_ * list_.size());
    ibv_recv_wr* bad = nullptr;
    const int returned = srq_ != nullptr ? ibv_post_srq_recv(srq_->handle, list_.data(), &bad)
                                         : ibv_post_recv(qp_->handle, list_.data(), &bad);
    const size_t accepted = bad == nullptr ? list_.size() : bad - list_.data();
    const uint32_t number = srq_ != nullptr ? raw(srq_->number) : raw(qp_->number);
    for (size_t i = 0; i < accepted; ++i) {
      run_.announce(queue_, {number, false, srq_ != nullptr, list_[i].wr_id, "recv", lengths_[i]});
    }
    run_.expect_errno(step_.place, queue_, "the post", step_.error, errno_of_post(returned));
    expect_bad_wr(step_.place, step_.bad_wr, accepted);
  }

 private:
  Object& choose_queue() const {
    if ((qp_ == nullptr) == (srq_ == nullptr)) refuse(step_.place, "post_recv: give 'qp' or 'srq'");
    if (srq_ != nullptr) return *srq_;
    if (qp_->srq != nullptr || qp_->spec.is_dc() || qp_->spec.type == IBV_QPT_XRC_SEND ||
        qp_->spec.type == IBV_QPT_XRC_RECV) {
      refuse(step_.qp.place, qp_->title() + " has no receive queue of its own; post to an 'srq'");
    }
    return *qp_;
  }

  void add(const RequestSpec& request) {
    SgeArray& sges =
        memory_.emplace_back(run_, request, queue_, srq_ != nullptr ? srq_->spec.pd : qp_->spec.pd);
    list_.insert(
        list_.end(), request.count,
        {request.wr_id, nullptr, sges.entries.data(), static_cast<int>(sges.entries.size())});
    lengths_.resize(list_.size(), sges.length);
  }

  Run& run_;
  const PostRecv& step_;
  Qp* qp_;
  Srq* srq_;
  Object& queue_;
  Time cost_;
  std::deque<SgeArray> memory_;
  std::vector<ibv_recv_wr> list_;
  std::vector<uint64_t> lengths_;
};

Action PostRecv::prepare(Run& run) const {
  return [list = std::make_shared<ReceiveList>(run, *this)] { list->post(); };
}

// clang-format off
const Table& receive_keys() {
  static const Table table = keys_of_request<RequestSpec>("receive request", "One receive.");
  return table;
}

const Table& post_recv_keys() {
  using namespace type;
  using S = PostRecv;
  static const Table table = keys_of_verb<S>("post_recv", "Posts receives, in one call.")
    .key("qp", &S::qp, name_of("QP"), "To this QP")
    .key("srq", &S::srq, name_of("SRQ"), "Or to this SRQ")
    .include(&S::request, receive_keys)
    .key("requests", &S::requests, record(receive_keys), "A list of requests instead of one")
    .plural("requests")
    .key("bad_wr", &S::bad_wr, integer(0, 1 << 30), "With `errno`: how many requests come before the one that is refused");
  return table;
}
// clang-format on

}  // namespace

void add_receive_steps(StepKinds& kinds) { kinds.push_back(step_kind<PostRecv>(post_recv_keys)); }

}  // namespace hcasim::runner
