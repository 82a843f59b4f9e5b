#include "runner/decode/scanner.hpp"

#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <random>

#include "runner/decode/explain.hpp"

// The samples follow the format strings of the programs that they are named after.
namespace hcasim::runner::decode {
namespace {

using testing::ElementsAre;
using testing::ElementsAreArray;
using testing::IsEmpty;

struct Found {
  std::vector<LoggedCqe> cqes;
  std::vector<size_t> missing;
};

Found scan(std::string_view log, size_t piece_size = 4096) {
  Found found;
  Scanner scanner([&](const LoggedCqe& cqe) { found.cqes.push_back(cqe); },
                  [&](size_t line) { found.missing.push_back(line); });
  for (size_t at = 0; at < log.size(); at += piece_size) scanner.feed(log.substr(at, piece_size));
  scanner.finish();
  return found;
}

/// Family, opcode, syndrome/vendor/hardware codes, QPN, WQE index and opcode, and the user index.
/// "-" stands for what the log does not give.
std::vector<std::string> digests(std::string_view log, size_t piece_size = 4096) {
  std::vector<std::string> all;
  for (const LoggedCqe& cqe : scan(log, piece_size).cqes) {
    const auto hex = [&](std::string_view name) {
      const auto value = cqe.get(name);
      return value && cqe.family().cqe.find(name)->valid_in(cqe.traits())
                 ? fmt::format("{:x}", *value)
                 : "-";
    };
    const bool is_mlx4 = cqe.family().name == "mlx4";
    all.push_back(fmt::format("{} {} {}/{}/{} qp {} wqe {} {} user {}", cqe.family().name,
                              hex("opcode"), hex("syndrome"), hex("vendor_err"), hex("hw_err_synd"),
                              hex("qpn"), hex(is_mlx4 ? "wqe_index" : "wqe_counter"),
                              hex("wqe_opcode"), hex("srqn_uidx")));
  }
  return all;
}

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  return text;
}

const std::string kHeader = "mlx5: node7: got completion with error:\n";
const std::string kZeros = "00000000 00000000 00000000 00000000\n";
const std::string kUserA = "00000007 00000000 00000000 00000000\n";
const std::string kLastA = "00000000 9d005304 08000a11 002a5cd2\n";
const std::string kUserB = "00000009 00000000 00000000 00000000\n";
const std::string kLastB = "00000000 92003204 00000b22 000371e0\n";
const std::string kWordsA = kZeros + kZeros + kUserA + kLastA;
const std::string kWordsB = kZeros + kZeros + kUserB + kLastB;
const std::string kBytesA =
    "00000000: 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00\n"
    "00000010: 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00\n"
    "00000020: 00 00 00 07 00 00 00 00 00 00 00 00 00 00 00 00\n"
    "00000030: 00 00 00 00 9d 00 53 04 08 00 0a 11 00 2a 5c d2\n";
const std::string kSuccess = kZeros + kZeros + kUserA + "00000012 3456789a 0a000a11 00053f01\n";
const std::string kA = "mlx5 d 4/53/9d qp a11 wqe 2a 8 user 7";
const std::string kB = "mlx5 e 4/32/92 qp b22 wqe 3 - user 9";
const std::string kPartOfA = "mlx5 d 4/53/9d qp a11 wqe 2a 8 user -";
const std::string kPartOfB = "mlx5 e 4/32/92 qp b22 wqe 3 - user -";
const std::string kSent = "mlx5 0 -/-/- qp a11 wqe 5 a user 7";
const std::string kMlx4 = "mlx4 1e 2/6f/- qp 4c wqe 1b - user -";
const std::string kMlx5e =
    "mlx5_core 0000:17:00.0 eth3: Error cqe on cqn 0x41, ci 0x2, qn 0xa11, opcode 0xd, syndrome "
    "0x4, vendor syndrome 0x53\n";

struct Sample {
  std::string name;
  std::string log;
  std::vector<std::string> cqes;
};

// clang-format off
const std::vector<Sample> kSamples{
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

TEST(Scanner, FindsTheCqesOfEachSampleInPiecesOfAnySize) {
  for (const auto& [name, log, cqes] : kSamples) {
    for (const size_t piece_size : {1, 7, 4096}) {
      EXPECT_THAT(digests(log, piece_size), ElementsAreArray(cqes)) << name;
    }
  }
}

TEST(Scanner, PrefixesAndLineEndsMakeNoDifference) {
  const std::vector<std::pair<std::string, std::string>> kForms{
      {"", "\r\n"},
      {"", "\r"},
      {"> > ", "\n>\n"},
      {"``", "``\n"},
      {"\t", "  \n\n"},
      {"[ 5968.519450] ", "\n"},
      {"[12345678.519450] ", "\n"},
      {"Jan 14 14:23:29 node12 kernel: ", "\n"},
      {"2024-01-14T14:23:29.12345678Z ", "\n"},
      {"[1,12]<stderr>:", "\n"},
      {"1230: ", "\n"},
      {"\x1b[32m[ 1.5] \x1b[0m", "\x1b[0m\n"},
      {R"({"log":")", "\\n\"}\n"},
      {"", "\\n"},
      {"", "#012"},
      {"\u00a0", "\n"}};
  for (const auto& [prefix, end] : kForms) {
    for (const auto& [name, log, cqes] : kSamples) {
      EXPECT_THAT(digests(prefix + replaced(log, "\n", end + prefix)), ElementsAreArray(cqes))
          << name << " behind " << prefix;
    }
  }
}

TEST(Scanner, TellsAPrefixThatLooksLikeAWordFromTheRow) {
  for (const std::string prefix : {"job.log-12-", "20240114 ", "pod-5d4f8c7b ", "[12345678] "}) {
    EXPECT_THAT(digests(replaced(kHeader + kWordsA, "\n", "\n" + prefix)), ElementsAre(kA))
        << prefix;
  }
}

TEST(Scanner, TellsTheFamilyOfEveryEntryThatHcasimPrints) {
  std::mt19937 random(1);
  for (const auto& [family, size] : {std::pair{&mlx4::family(), 32},
                                     {&mlx4::family(), 64},
                                     {&mlx5::family(), 64},
                                     {&mlx5::family(), 128}}) {
    for (uint32_t position = 0; position < 1500; ++position) {
      const Completion completion{
          .kind = CompletionKind(random() % 5),
          .qpn = Qpn(0x48 + random() % 4000),
          .wqe_index = static_cast<uint16_t>(random()),
          .wqe_opcode = 0x0a,
          .syndrome = random() % 4 == 0 ? Syndrome::flushed : Syndrome::none};
      std::vector<uint8_t> entry(size);
      family->encode_cqe(completion, {position, random() % 2 == 0}, entry);
      std::string log = fmt::format("CQE number {}, {} bytes, written at 1.5 us", position, size);
      for (int at = 0; at < size; at += 4) {
        log += fmt::format("{}{:08x}", at % 32 == 0 ? '\n' : ' ', be32(at).get(entry));
      }
      if (position % 3 == 0) {
        log = fmt::format("1840ns a cqe cq=a index={} qp=a queue=send owner=0 bytes={:02x}",
                          position, fmt::join(entry, ""));
      }
      const Found found = scan(log);
      ASSERT_EQ(found.cqes.size(), 1) << log;
      ASSERT_EQ(&found.cqes[0].family(), family) << log;
      ASSERT_EQ(found.cqes[0].get("qpn"), raw(completion.qpn)) << log;
    }
  }
}

TEST(Scanner, ReadsUtf16) {
  std::string wide = "\xff\xfe";
  for (const char c : kHeader + kWordsA) wide += {c, '\0'};
  EXPECT_THAT(digests(wide), ElementsAre(kA));
}

/// As a mailer fills a paragraph.
std::string refilled(const std::string& text, size_t width) {
  std::istringstream words(text);
  std::string out = ">";
  size_t column = 0;
  for (std::string word; words >> word; column += word.size() + 1) {
    if (column + word.size() > width) {
      out += "\n>";
      column = 0;
    }
    out += " " + word;
  }
  return out;
}

TEST(Scanner, ReadsDumpsThatAMailerRefilled) {
  const std::string stamped = replaced("\n" + kWordsA, "\n", "\n[51370.394696] ");
  for (size_t width = 55; width < 100; ++width) {
    for (const std::string& log : {kHeader + kWordsA, stamped, kMlx5e + kBytesA}) {
      EXPECT_THAT(digests(refilled(log, width)), ElementsAre(kA)) << refilled(log, width);
    }
  }
}

TEST(Scanner, TellsTheLinesOfCqesAndOfMissingDumps) {
  const Found found = scan("boot\r\n" + kHeader + kWordsA + "\n" + kHeader + kZeros);
  ASSERT_EQ(found.cqes.size(), 1);
  EXPECT_EQ(found.cqes[0].line(), 3);
  EXPECT_THAT(found.missing, ElementsAre(8));
}

TEST(Scanner, FindsNoCqeInDumpsOfRandomBytes) {
  std::mt19937 random(1);
  std::string log;
  for (int row = 0; row < 20000; ++row) {
    log += fmt::format("{:08x} {:08x} {:08x} {:08x}\n", random(), random(), random(), random());
  }
  EXPECT_THAT(digests(log), IsEmpty());
}

TEST(Scanner, SurvivesShreddedLogs) {
  std::mt19937 random(1);
  std::string log;
  while (log.size() < 2'000'000) {
    const std::string& sample = kSamples[random() % kSamples.size()].log;
    log += sample.substr(random() % sample.size(), random() % 300);
    if (random() % 4 == 0) log += static_cast<char>(random());
  }
  for (const std::string& text : {log, replaced(log, "\n", " ")}) {
    const Found found = scan(text);
    EXPECT_GT(found.cqes.size(), 1000);
    std::string out;
    for (const LoggedCqe& cqe : found.cqes) explain_as_text(cqe, out);
  }
}

}  // namespace
}  // namespace hcasim::runner::decode
