// The encodings on the pins of the send_queue slot. docs/rtl-pins.md describes the pins.
package hcasim_wqe_pkg;

  typedef enum logic [2:0] {
    Rc,
    Uc,
    Ud,
    Xrc,
    RawEthernet,
    Dc,
    Special  // A queue of the kernel whose WQEs have a layout of their own.
  } service_e;

  typedef struct packed {
    logic       signed_wqes;
    service_e   service;
    logic [3:0] log_slot_bytes;
    logic [3:0] log_slots;
  } queue_shape_t;

  typedef enum logic [2:0] {
    WqeOk,
    WqeUnreadable,
    WqeMalformed,
    WqeBadOpcode,
    WqeBadSignature
  } wqe_status_e;

  typedef struct packed {
    logic        valid;
    logic        is_inline;
    logic [63:0] address;  // Of inline data: its offset in the WQE.
    logic [31:0] key;
    logic [31:0] length;
  } sge_t;

  typedef struct packed {
    logic [7:0]  opcode;
    logic        signaled;
    logic        solicited;
    logic        fence;
    logic [31:0] immediate;
    logic [23:0] remote_srq;
    logic [23:0] remote_qpn;
    logic [31:0] qkey;
    logic [63:0] remote_address;
    logic [31:0] remote_key;
    logic [63:0] swap_or_add;
    logic [63:0] compare;
  } request_t;

endpackage
