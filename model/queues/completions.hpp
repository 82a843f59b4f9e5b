#pragma once

#include "model/device/object_table.hpp"
#include "model/queues/completion_queue.hpp"
#include "model/queues/cqe_writer.hpp"

namespace hcasim {

/// All CQs of an adapter, and the way of a completion through the CQE writer to one of them.
class Completions final : public CqeOutputs, public CompressionOutputs {
 public:
  explicit Completions(Device& device);

  /// Before any CQ exists. The writer's outputs are this object, which it must outlive.
  void replace_writer(CqeWriter& writer) { writer_ = &writer; }

  CompletionQueue* find(Cqn cqn) const { return queues_.find(cqn); }
  void create(Cqn cqn, const CqContext& context, PageMap ring);
  void destroy(Cqn cqn);
  /// Ends the old ring with a resize CQE and moves on to the new one.
  void resize(Cqn cqn, const CqContext& context, PageMap ring);

  void complete(Cqn cqn, Completion& completion);
  void complete_with_error(Cqn cqn, Completion& completion, const Reason& reason,
                           std::vector<uint8_t> wqe = {});
  void arm(const Doorbell& doorbell) { writer_->arm(doorbell); }
  /// Makes every completion so far visible now.
  void drain();

  uint32_t consumer_index(Cqn cqn) override { return find(cqn)->consumer_index(); }
  void write(Cqn cqn, uint32_t index, ConstBytes entry) override { find(cqn)->write(index, entry); }
  void notify(Cqn cqn) override { find(cqn)->notify(); }
  void overrun(Cqn cqn) override;
  void ready() override;

  bool backed_up(Cqn cqn) override { return find(cqn)->backed_up(); }
  void write_array(Cqn cqn, uint32_t index, ConstBytes entry) override {
    find(cqn)->write_array(index, entry);
  }
  void write_title(Cqn cqn, uint32_t index, uint32_t count, ConstBytes entry) override {
    find(cqn)->write(index, entry, count);
  }
  void caught_up(Cqn cqn) { writer_->caught_up(cqn); }

 private:
  struct Refused {
    Cqn cqn{};
    Completion completion;
  };

  Device& device_;
  double cycles_per_picosecond_;
  ObjectTable<Cqn, CompletionQueue> queues_;
  std::unique_ptr<CqeWriter> own_writer_;
  CqeWriter* writer_ = own_writer_.get();
  Fifo<Refused> refused_;
};

}  // namespace hcasim
