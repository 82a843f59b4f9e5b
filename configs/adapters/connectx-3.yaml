# ConnectX-3 VPI on FDR InfiniBand or 40 Gb/s Ethernet, in a PCIe 3.0 x8 slot.
# The times are assumed: they are of the right order, and not calibrated.
name: connectx-3
family: mlx4
part_id: 4099
firmware: 2.42.5000
core_clock_mhz: 427
roce_v2: false
cqe_size: 64
limits:
  log_max_qps: 17
  log_max_queue_size: 14
  log_max_cqs: 16
  log_max_cq_size: 22
  log_max_srqs: 16
  log_max_srq_size: 14
  log_max_keys: 19
  log_max_pds: 15
  log_max_reads: 4
  log_max_message: 30
  max_send_wqe_bytes: 1008
  max_receive_wqe_bytes: 512
pcie:
  generation: 3
  lanes: 8
  max_payload: 256
  max_read_request: 512
  read_completion: 128
  outstanding_reads: 64
  doorbell_latency_ns: 200
  blueflame_line_ns: 60
  read_latency_ns: 330
  write_latency_ns: 150
link:
  infiniband_gbps: 54.545
  ethernet_gbps: 40
  infiniband_overhead: 0.007
  cable_latency_ns: 60
  ethernet_latency_ns: 200
  switch_latency_ns: 140
  ethernet_switch_latency_ns: 270
pipeline:
  units: 2
  wqe_interval: 26.6
  response_interval: 12.2
  packet_interval: 12.2
  send_latency: 45
  receive_latency: 75
  completion_latency: 10
  atomic_latency: 25
  atomic_locks: 1
  datapath_bytes: 14
  coalesced_acks: 8
  send_buffer_bytes: 16384
  min_ack_timeout: 16
cache:
  qp_contexts: 256
  keys: 128
  translations: 1024
  parallel_misses: 1
host:
  post_ns: 60
  doorbell_ns: 90
  post_receive_ns: 20
  poll_ns: 30
  wake_ns: 3000
