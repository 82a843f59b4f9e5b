# ConnectX-4 VPI on EDR InfiniBand or 100 Gb/s Ethernet, in a PCIe 3.0 x16 slot.
# What is not stated here is assumed to be as on ConnectX-5, whose profile explains the notes.
extends: connectx-5
name: connectx-4
part_id: 4115
firmware: 12.28.2006
device_memory: 0
pcie:
  doorbell_latency_ns: 143  # fitted
  blueflame_line_ns: 16     # fitted
  read_latency_ns: 352      # fitted
link:
  cable_latency_ns: 46      # fitted
  ethernet_latency_ns: 220  # fitted
pipeline:
  atomic_latency: 16.5      # fitted
  min_ack_timeout: 16       # fukuoka21
cache:
  qp_contexts: 1008         # set by storm19: 42% fewer reads at 1,280 QPs than at 160
host:
  doorbell_ns: 121          # fitted
  poll_ns: 17               # fitted
