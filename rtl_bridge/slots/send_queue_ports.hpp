#pragma once

#include "rtl_bridge/harness/axi.hpp"
#include "rtl_bridge/harness/axi_memory.hpp"
#include "rtl_bridge/slots/decoded_wqe.hpp"
#include "rtl_bridge/slots/family_ports.hpp"

namespace hcasim::rtl {

class SendQueuePorts : public FamilyPorts {
 public:
  SendQueuePorts(const Design& design, const Stimulus& stimulus, AxiTarget& memory);
  /// Throws a Refusal for wrong ports.
  static void check(const Design& design);

  /// Queues the register writes. A `purpose` refuses the run if the block has no room.
  void open(uint32_t place, uint64_t ring, uint64_t record, const QpContext& context, bool special,
            const std::string& purpose);
  /// The last of those writes, alone.
  void open(uint32_t place, const std::string& purpose);

  bool ringing() const { return db_.pending() || !copy_.empty(); }
  /// The queue of the latest doorbell.
  uint32_t rung() const { return db_queue_.get(); }
  /// The bytes must last while `ringing`.
  void ring(uint32_t place, uint16_t index, ConstBytes copy);
  bool asking() const { return next_.pending(); }
  void ask(uint32_t place);

  /// Returns whether any input is under way.
  bool drive(uint64_t edge);
  /// Adds the beat that was transferred, and returns whether it is the last.
  bool collect(DecodedWqe& decoded) const;

  RegisterPort cfg{*this, "cfg"};
  AxiReadPort mem;
  StreamSink wqe{*this, "wqe", kSegmentSize};
  Pin wqe_queue = wqe.carries("wqe_tdest_o", 24);

 private:
  void offer_beat();

  Source db_{*this, "db_"};
  Pin db_queue_ = input("db_queue_i", 24);
  Pin db_index_ = input("db_index_i", 16);
  Pin db_segments_ = input("db_segments_i", 5);
  Pin db_data_ = input("db_data_i", 8 * kSegmentSize);
  Pin db_last_ = input("db_last_i");
  ConstBytes copy_;

  Source next_{*this, "next_"};
  Pin next_queue_ = input("next_queue_i", 24);

  Pin sge_ = wqe.carries("wqe_sge_o");
  Pin sge_inline_ = wqe.carries("wqe_sge_inline_o");
  Pin sge_address_ = wqe.carries("wqe_sge_address_o", 64);
  Pin sge_key_ = wqe.carries("wqe_sge_key_o", 32);
  Pin sge_length_ = wqe.carries("wqe_sge_length_o", 32);
  Pin index_ = wqe.carries("wqe_index_o", 16);
  Pin status_ = wqe.carries("wqe_status_o", 3);
  Pin opcode_ = wqe.carries("wqe_opcode_o", 8);
  std::array<Pin, kRequestFieldCount> fields_;
};

}  // namespace hcasim::rtl
