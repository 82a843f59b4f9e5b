#include "tests/rtl/rtl_workspace.hpp"

namespace hcasim::runner {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

/// Posts come faster than a block under back-pressure passes their doorbells on.
constexpr std::string_view kBurst = R"(
adapter: connectx-3
qps:
  a: {host: left, type: rc, peer: b, max_send_wr: 256}
  b: {host: right, type: rc}
buffers:
  target: {host: right, size: 64}
steps:
  - repeat:
      times: 200
      steps:
        - post_send: {qp: a, opcode: rdma_write, length: 8, remote: target, signaled: false}
  - post_send: {qp: a, opcode: rdma_write, length: 8, remote: target}
  - poll: {cq: a, expect: [{wc: {status: success}}]}
)";

class PlantedBug : public RtlWorkspace {
 protected:
  PlantedBug() { write("burst.yaml", kBurst); }

  static constexpr const char* kWriter = " --rtl cqe_writer=my/cqe_writer.sv";
  static constexpr const char* kDoorbell = " --rtl doorbell=my/doorbell.sv";

  static std::string failure(std::string arguments, const char* block) {
    return expect_status(1, arguments + block);
  }
};

TEST_F(PlantedBug, OwnerBitDoesNotFlip) {
  edit({"cqe_writer.sv", "producer[shape.log_entries]", "1'b0"});
  for (const std::string adapter : {"connectx-3", "connectx-5"}) {
    EXPECT_THAT(failure("owner_bit.yaml --lockstep --adapter " + adapter, kWriter),
                ContainsRegex("cqe_writer on left, at [0-9.]+ ns, cycle [0-9]+: CQ 0x[0-9a-f]+: "
                              "entry 4 differs in owner: model 0x1, block 0x0\n"));
    // Without the model beside it, the provider polls the block's bytes and finds nothing.
    EXPECT_THAT(failure("owner_bit.yaml --adapter " + adapter, kWriter), HasSubstr("did not come"));
  }
}

TEST_F(PlantedBug, PriorityIsShiftedBy12OnEthernet) {
  edit({"mlx4_cqe_encoder.sv", "cqe.sl_vid = cpl_i.origin.vlan_tag;",
        "cqe.sl_vid = {cpl_i.origin.sl, cpl_i.origin.vlan_tag[11:0]};"});
  EXPECT_THAT(failure("vlan_completion.yaml --lockstep", kWriter),
              HasSubstr("differs in sl_vid: model 0xa064, block 0x5064"));
}

TEST_F(PlantedBug, WqeIndexHasTheWrongByteOrder) {
  for (const std::string file : {"mlx4_cqe_encoder.sv", "mlx5_cqe_encoder.sv"}) {
    edit({file, "cpl_i.wqe_index;", "{cpl_i.wqe_index[7:0], cpl_i.wqe_index[15:8]};"});
  }
  const std::string said = failure("owner_bit.yaml --lockstep", kWriter);
  EXPECT_THAT(said, HasSubstr("entry 1 differs in wqe_index: model 0x1, block 0x100"));
  EXPECT_THAT(said, HasSubstr("entry 1 differs in wqe_counter: model 0x1, block 0x100"));
}

TEST_F(PlantedBug, OwnerByteIsWrittenFirst) {
  edit({"cqe_writer.sv", "beat_q | ~last_beat", "~beat_q | ~last_beat"});
  edit({"cqe_writer.sv", "{beat_q, 5'b0}", "{~beat_q & last_beat, 5'b0}"});
  for (const std::string adapter : {"connectx-3", "connectx-5"}) {
    EXPECT_THAT(failure("owner_bit.yaml --adapter " + adapter, kWriter),
                HasSubstr("the owner byte is written before the rest of the entry"));
  }
}

TEST_F(PlantedBug, DoorbellIsLostUnderBackPressure) {
  edit({"doorbell.sv", "bar_tready_o = !db_tvalid_o || db_tready_i", "bar_tready_o = 1'b1"});
  edit({"doorbell.sv", "bar_tvalid_i && bar_tready_o",
        "bar_tvalid_i && (!db_tvalid_o || db_tready_i)"});
  const std::string said = failure("burst.yaml --lockstep", kDoorbell);
  EXPECT_THAT(said, ContainsRegex("the send doorbell of QP 0x[0-9a-f]+, written at cycle [0-9]+, "
                                  "is lost"));
  expect_status(0, std::string("burst.yaml --lockstep --backpressure 0") + kDoorbell);

  const std::string again = failure("burst.yaml --lockstep", kDoorbell);
  EXPECT_THAT(said, HasSubstr(again)) << "the same seed must give the same stalls";
  EXPECT_NE(failure("burst.yaml --lockstep --seed 99", kDoorbell), again);
}

TEST_F(PlantedBug, ValidFallsBeforeReady) {
  edit({"doorbell.sv", "else if (db_tready_i) db_tvalid_o", "else db_tvalid_o"});
  EXPECT_THAT(failure("burst.yaml --backpressure 100", kDoorbell),
              HasSubstr("handshake: db_tvalid_o fell before db_tready_i rose"));
}

TEST_F(PlantedBug, PayloadChangesBeforeReady) {
  edit({"doorbell.sv", "= doorbell_q.index;", "= db_tready_i ? doorbell_q.index : 24'h5a;"});
  EXPECT_THAT(failure("burst.yaml --backpressure 100", kDoorbell),
              HasSubstr("handshake: db_index_o changed from 0x5a to 0x00"));
}

TEST_F(PlantedBug, BlockStallsForEver) {
  edit({"doorbell.sv", "!db_tvalid_o || db_tready_i", "1'b0"});
  EXPECT_THAT(failure("burst.yaml", kDoorbell),
              HasSubstr("stalled for 100000 cycles: bar_tvalid_i waits for bar_tready_o"));
}

TEST_F(PlantedBug, AssertionFails) {
  edit({"doorbell.sv", "take && beat_q == '1 |-> bar_tlast_i", "take |-> bar_tlast_i"});
  EXPECT_THAT(failure("owner_bit.yaml --adapter connectx-5", kDoorbell),
              ContainsRegex("doorbell.sv:[0-9]+: Assertion failed in doorbell.WriteFitsRegister"));
}

TEST_F(PlantedBug, IcrcCoversTheTimeToLive) {
  edit({"roce_monitor.sv", "{1, 8, 10, 11}", "{1, 10, 11}"});
  EXPECT_THAT(failure("vlan_completion.yaml --adapter connectx-5 --set qps.a.roce=v2_ipv4 "
                      "--set qps.b.roce=v2_ipv4 --lockstep",
                      " --rtl port=my/icrc_checker.sv"),
              HasSubstr("frame 1 on tx_out_tdata_o differs in tuser: model 0x0, block 0x1"));
}

}  // namespace
}  // namespace hcasim::runner
