// The encodings on the pins of hcasim's slots. docs/rtl-pins.md describes the pins.
package hcasim_pkg;

  typedef enum logic {
    Mlx4,
    Mlx5
  } family_e;

  // What a block can do. hcasim refuses a run that needs more.
  typedef struct packed {
    logic [6:0] reserved;
    logic       compression;
    logic       raw_ethernet;
    logic       scatter;
    logic       timestamps;
    logic       resize;
    logic       arming;
    logic       blueflame;
    logic       mlx5;
    logic       mlx4;
  } features_t;

  typedef enum logic [1:0] {
    AxiOkay   = 2'b00,
    AxiSlvErr = 2'b10
  } axi_resp_e;

  typedef enum logic [1:0] {
    CqClose,
    CqOpen,
    CqResize
  } cq_command_e;

  // Whether CQEs that back up are compressed, and what a mini CQE has beside its byte count.
  typedef enum logic [1:0] {
    NoCompression,
    MiniHash,
    MiniChecksum,
    MiniChecksumAndIndex
  } compression_e;

  typedef struct packed {
    compression_e compression;
    logic         ignore_overrun;
    logic         timestamps;
    logic [2:0]   log_entry_bytes;
    logic [4:0]   log_entries;
  } cq_shape_t;

  // The register that firmware writes for each CQ.
  typedef struct packed {
    cq_command_e command;
    logic [17:0] reserved;
    cq_shape_t   shape;
  } cq_config_t;

  typedef enum logic [2:0] {
    CplRequest,
    CplWriteImmediate,
    CplSend,
    CplSendImmediate,
    CplSendInvalidate,
    CplResize
  } completion_kind_e;

  typedef enum logic [1:0] {
    NetworkNone,
    NetworkGrh,
    NetworkIpv4,
    NetworkIpv6
  } network_e;

  // Where a received message came from.
  typedef struct packed {
    logic        ethernet;
    network_e    network;
    logic [3:0]  sl;
    logic [6:0]  path_bits;
    logic [15:0] slid;
    logic        vlan_present;
    logic [15:0] vlan_tag;
    logic [23:0] qpn;
    logic [47:0] smac;
  } origin_t;

  typedef enum logic [1:0] {
    L3None,
    L3Ipv6,
    L3Ipv4
  } l3_e;

  typedef enum logic [2:0] {
    L4None,
    L4Tcp,
    L4Udp,
    L4TcpAck,
    L4TcpAckWithData
  } l4_e;

  // What the adapter found in a frame for a raw Ethernet QP.
  typedef struct packed {
    logic        valid;
    l3_e         l3;
    l4_e         l4;
    logic        l3_ok;
    logic        l4_ok;
    logic        fragment;
    logic        vlan_stripped;
    logic [15:0] l3_sum;
    logic [15:0] l4_sum;
    logic [23:0] flow_tag;
  } frame_t;

  // By what RSS chose a frame's queue. All 0 if it did not.
  typedef struct packed {
    logic [1:0]  ports;  // 1 TCP, 2 UDP.
    logic [1:0]  ip;     // 1 IPv4, 2 IPv6 addresses.
    logic [31:0] value;
  } hash_t;

  // All that a CQE can say, before a family lays it out.
  typedef struct packed {
    completion_kind_e kind;
    logic             solicited;
    logic             xrc;
    logic [6:0]       scattered;
    logic [3:0]       hardware_error_type;
    frame_t           frame;
    origin_t          origin;
    logic [7:0]       wqe_opcode;
    logic [23:0]      qpn;
    logic [7:0]       syndrome;
    logic [23:0]      user_index;
    logic [7:0]       vendor_error;
    logic [7:0]       hardware_error;
    logic [15:0]      wqe_index;
    logic [23:0]      srqn;
    logic [31:0]      byte_count;
    logic [31:0]      immediate;
    logic [63:0]      timestamp;
  } completion_t;

  typedef enum logic [2:0] {
    DbNone,
    DbSend,
    DbBlueFlame,
    DbCqArm,
    DbEqUpdate
  } doorbell_kind_e;

  // A big-endian structure has its first byte on top; AXI has it in lane 0. These go both ways.
  function automatic logic [31:0] swap32(logic [31:0] word);
    return {word[7:0], word[15:8], word[23:16], word[31:24]};
  endfunction

  function automatic logic [255:0] swap256(logic [7:0][31:0] words);
    logic [7:0][31:0] swapped;
    for (int i = 0; i < 8; i++) swapped[i] = swap32(words[7-i]);
    return swapped;
  endfunction

endpackage
