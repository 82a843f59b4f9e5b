# ConnectX-6 VPI on HDR InfiniBand or 200 Gb/s Ethernet, in a PCIe 4.0 x16 slot.
# What is not stated here is assumed to be as on ConnectX-5, whose profile explains the notes.
extends: connectx-5
name: connectx-6
part_id: 4123
firmware: 20.39.1002
pcie:
  generation: 4
  read_completion: 256         # set by cx6-hdr-vm, whose bandwidth 128 would not allow
  doorbell_latency_ns: 214     # fitted
  blueflame_line_ns: 20        # fitted
  read_latency_ns: 431         # fitted
link:
  infiniband_gbps: 200
  ethernet_gbps: 200
  cable_latency_ns: 71         # fitted
  ethernet_latency_ns: 220     # fitted
pipeline:
  atomic_latency: 4.5          # assumed: gives the rate of ConnectX-5, with a slower read
  send_buffer_bytes: 48KiB     # assumed: enough to keep the link busy
  min_ack_timeout: 16          # fukuoka21
host:
  doorbell_ns: 144             # fitted
  poll_ns: 20                  # fitted
