#pragma once

#include <string>
#include <vector>

// Logs in the formats of the programs that they are named after, with digests of their CQEs.
namespace hcasim::runner::decode {

inline std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  return text;
}

inline const std::string kHeader = "mlx5: node7: got completion with error:\n";
inline const std::string kZeros = "00000000 00000000 00000000 00000000\n";
inline const std::string kUserA = "00000007 00000000 00000000 00000000\n";
inline const std::string kLastA = "00000000 9d005304 08000a11 002a5cd2\n";
inline const std::string kUserB = "00000009 00000000 00000000 00000000\n";
inline const std::string kLastB = "00000000 92003204 00000b22 000371e0\n";
inline const std::string kWordsA = kZeros + kZeros + kUserA + kLastA;
inline const std::string kWordsB = kZeros + kZeros + kUserB + kLastB;
inline const std::string kBytesA =
    "00000000: 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00\n"
    "00000010: 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00\n"
    "00000020: 00 00 00 07 00 00 00 00 00 00 00 00 00 00 00 00\n"
    "00000030: 00 00 00 00 9d 00 53 04 08 00 0a 11 00 2a 5c d2\n";
inline const std::string kSuccess =
    kZeros + kZeros + kUserA + "00000012 3456789a 0a000a11 00053f01\n";
inline const std::string kA = "mlx5 d 4/53/9d qp a11 wqe 2a 8 user 7";
inline const std::string kB = "mlx5 e 4/32/92 qp b22 wqe 3 - user 9";
inline const std::string kPartOfA = "mlx5 d 4/53/9d qp a11 wqe 2a 8 user -";
inline const std::string kPartOfB = "mlx5 e 4/32/92 qp b22 wqe 3 - user -";
inline const std::string kSent = "mlx5 0 -/-/- qp a11 wqe 5 a user 7";
inline const std::string kMlx4 = "mlx4 1e 2/6f/- qp 4c wqe 1b - user -";
inline const std::string kMlx5e =
    "mlx5_core 0000:17:00.0 eth3: Error cqe on cqn 0x41, ci 0x2, qn 0xa11, opcode 0xd, syndrome "
    "0x4, vendor syndrome 0x53\n";

struct Sample {
  std::string name;
  std::string log;
  std::vector<std::string> cqes;
};

// clang-format off
inline const std::vector<Sample> kSamples{
  {"libmlx5", kHeader + kWordsA, {kA}},
  {"libmlx5 debugging", "mlx5_get_next_cqe:565: dump cqe for cqn 0x4:\n" + kSuccess, {kSent}},
  {"no header", kWordsA + kSuccess + kWordsB, {kA, kSent, kB}},
  {"last row alone", kLastA, {kPartOfA}},
  {"unknown syndrome", kHeader + replaced(kWordsA, "5304", "0077"), {"mlx5 d 77/0/9d qp a11 wqe 2a 8 user 7"}},
  {"mlx5_ib", "infiniband mlx5_0: dump_cqe:272:(pid 0): dump error cqe\n" + kBytesA, {kA}},
  {"mlx5_ib debugging",
   "infiniband mlx5_0: dump_cqe:272:(pid 0): dump error cqe\n" + kBytesA +
   "infiniband mlx5_0: mlx5_poll_one:522:(pid 0): Requestor error cqe on cqn 0x41:\n"
   "infiniband mlx5_0: mlx5_poll_one:525:(pid 0): syndrome 0x4, vendor syndrome 0x53\n"
   "infiniband mlx5_0: mlx5_poll_one:522:(pid 0): Responder error cqe on cqn 0x41:\n"
   "infiniband mlx5_0: mlx5_poll_one:525:(pid 0): syndrome 0x5, vendor syndrome 0xf9\n",
   {kA, "mlx5 e 5/f9/- qp - wqe - - user -"}},
  {"mlx5e", kMlx5e + kBytesA, {kA}},
  {"mlx5e without its dump", kMlx5e + kHeader + kWordsB, {"mlx5 d 4/53/- qp a11 wqe - - user -", kB}},
  {"mlx5e of 2018", "Error cqe on cqn 0x41, ci 0x2, sqn 0xa11, syndrome 0x4, vendor syndrome 0x53\n" + kBytesA, {kA}},
  {"mlx5e with a WQE that ends like a CQE",
   kMlx5e + kBytesA + "WQE DUMP: WQ size 1024 WQ cur size 0, WQE index 0x2a, len: 64\n" + kBytesA, {kA}},
  {"DPDK", "MLX5 Error CQE: at [0x7f00], len=64\n" + replaced(replaced(kBytesA, "\n", " | ..ab.cd..S\n"), "d2", "D2"), {kA}},
  {"DPDK's ring",
   "Unexpected CQE error syndrome 0x04 CQN = 9 SQN = 2577 wqe_counter = 42 wq_ci = 50 cq_ci = 1\n"
   "MLX5 Error CQ: at [0x7f00], len=128\n" + replaced(kBytesA, "5c d2", "5c 00") +
   replaced(replaced(replaced(replaced(kBytesA, "00:", "40:"), "10:", "50:"), "20:", "60:"), "30:", "70:") +
   "MLX5 Error SQ: at [0x7e00], len=64\n" + kBytesA, {kA}},
  {"hexdump -C", replaced(kBytesA, ":", " "), {kA}},
  {"one string", replaced(replaced(kWordsA, " ", ""), "\n", "") + "\n", {kA}},
  {"an entry of 128 bytes", "cqe " + replaced(kWordsB + kWordsA, "\n", " ") + "\n", {kA}},
  {"libmlx4", "mlx4: local QP operation err (QPN 00004c, WQE index 1b0000, vendor syndrome 6f, opcode = 5e)\n", {kMlx4}},
  {"mlx4_ib",
   "local QP operation err (QPN 00004c, WQE index 1b, vendor syndrome 6f, opcode = 5e)\n"
   "CQE contents 0000004c 00000000 00000000 00000000 00000000 00000000 001b6f02 0000005e\n", {kMlx4}},
  {"mlx4_en sending",
   "mlx4_en: eth0: CQE error - cqn 0x8e, ci 0x1b, vendor syndrome: 0x6f syndrome: 0x2\n"
   "00000000: 00 00 00 4c 00 00 00 00 00 00 00 00 00 00 00 00\n"
   "00000010: 00 00 00 00 00 00 00 00 00 1b 6f 02 00 00 00 de\n"
   "mlx4_en: eth0: Related WQE - qpn 0x4c, wqe index 0x1b, wqe size 0x40\n" + kBytesA, {kMlx4}},
  {"mlx4_en receiving", "mlx4_en: eth0: CQE completed in error - vendor syndrom:215 syndrom:1\n",
   {"mlx4 1e 1/d7/- qp - wqe - - user -"}},
  {"UCX",
   "[n1:77:0:77] ib_mlx5_log.c:179  Remote access error on mlx5_2:1/RoCE (synd 0x13 vend 0x88 hw_synd 0/0)\n"
   "[n1:77:0:77] ib_mlx5_log.c:179  RC QP 0x1a2 wqe[120]: RDMA_READ s-- [rva 0x7f00 rkey 0x20]\n",
   {"mlx5 d 13/88/0 qp 1a2 wqe 78 10 user -"}},
  {"UCX, two ranks",
   "[n1:77:0:77] ib_mlx5_log.c:184  Local protection error on mlx5_0:1/IB (synd 0x4 vend 0x32 hw_synd 0/146)\n"
   "[n2:88:0:88] ib_mlx5_log.c:184  Remote operation error on mlx5_0:1/IB (synd 0x14 vend 0x89 hw_synd 0/0)\n"
   "[n1:77:0:77] ib_mlx5_log.c:184  SRQ QP 0x11 wqe[1]: next_wqe 2\n"
   "[n2:88:0:88] ib_mlx5_log.c:184  DCI QP 0x22 wqe[2]: SEND_IMM --e\n",
   {"mlx5 e 4/32/92 qp 11 wqe 1 - user -", "mlx5 d 14/89/0 qp 22 wqe 2 b user -"}},
  {"UCX's first line alone", "Transport retry count exceeded on mlx5_0:1/IB (synd 0x15 vend 0x81 hw_synd 0/0)\n",
   {"mlx5 d 15/81/0 qp - wqe - - user -"}},
  {"UCX of 2022, receiving",
   "ib_mlx5_log.c:177  strides 1 next wqe 257 desc 0x7f00 [seg 0] on mlx5_0:1/IB (synd 0x4 vend 0x32 hw_synd 0/146)\n"
   "ib_mlx5_log.c:177  RC QP 0x11 wqe[1]:\n", {"mlx5 e 4/32/92 qp 11 wqe 1 - user -"}},
  {"UCX of 2019", "Error on mlx5_0:1 QP 0x33 wqe[010]: Local length (synd 0x1 vend 0xd7 hw_synd 0/5) opcode RECV\n",
   {"mlx5 e 1/d7/5 qp 33 wqe a - user -"}},
  {"UCX of 2016", "Error on QP 0x33 wqe[9]: Local protection (synd 0x4 vend 0x52) opcode CS\n",
   {"mlx5 d 4/52/- qp 33 wqe 9 11 user -"}},
  {"other lines between the rows", kHeader + kZeros + "link up\n" + kZeros + "bad wqe 12\n" + kUserA + "lkey 0000abcd\n" + kLastA, {kA}},
  {"two ranks at once", kHeader + kZeros + kHeader + kZeros + kZeros + kZeros + kUserA + kUserB + kLastB + kLastA, {kPartOfB, kPartOfA}},
  {"two tagged ranks at once",
   "0: " + kHeader + "0: " + kZeros + "1: " + kHeader + "1: " + kZeros + "1: " + kZeros + "0: " + kZeros +
   "0: " + kUserA + "1: " + kUserB + "0: " + kLastA + "1: " + kLastB, {kA, kB}},
  {"a word after the last row", kHeader + replaced(kWordsA, "d2\n", "d2 deadbeef\n"), {kA}},
  {"a WQE first", "dump wqe at 0x7f00\n" + kWordsB + kHeader + kWordsA, {kA}},

  {"prose", "the CQE had a syndrome, but I lost the dump\n", {}},
  {"a WQE below a wrapped line", "WQE DUMP: WQ size 1024 WQ cur size 0, WQE index 0xf,\nlen: 64\n" + kBytesA, {}},
  {"zeros", "dump cqe for cqn 0x4:\n" + kZeros + kZeros + kZeros + kZeros, {}},
  {"a WQE",
   "00002a08 000a1104 00000008 00000000\n00007f00 00001000 00001234 00000000\n"
   "00000040 00005678 00007f00 00002000\n00000040 00005678 00007f00 00003040\n", {}},
  {"mthca", "local QP operation err (QPN 0014bc, WQE @ 00009005, CQN 000097, index 2232620)\n", {}},
  {"a firmware command", "mlx5_cmd_check:795: RTR2RTS_QP(0x504) failed, status bad parameter(0x3), syndrome (0x4bb88f)\n", {}},
  {"a checksum", "sha256 9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c04b0f00a5e\n", {}},
};
// clang-format on

}  // namespace hcasim::runner::decode
