# ConnectX-7 on NDR InfiniBand or 400 Gb/s Ethernet, in a PCIe 5.0 x16 slot.
# What is not stated here is assumed to be as on ConnectX-5, whose profile explains the notes.
extends: connectx-5
name: connectx-7
part_id: 4129
firmware: 28.39.1002
pcie:
  generation: 5
  read_completion: 256         # assumed, as on ConnectX-6
  doorbell_latency_ns: 217     # fitted
  blueflame_line_ns: 19        # fitted
  read_latency_ns: 431         # fitted
link:
  infiniband_gbps: 400
  ethernet_gbps: 400
  cable_latency_ns: 74         # fitted
  ethernet_latency_ns: 245     # fitted
  switch_buffer_bytes: 128KiB  # assumed
pipeline:
  atomic_latency: 4.5          # assumed: gives the rate of ConnectX-5, with a slower read
  send_buffer_bytes: 96KiB     # assumed: enough to keep the link busy
  min_ack_timeout: 16          # assumed, as on ConnectX-6
host:
  doorbell_ns: 130             # fitted
  poll_ns: 20                  # fitted
