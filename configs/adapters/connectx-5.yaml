# ConnectX-5 VPI on EDR InfiniBand or 100 Gb/s Ethernet, in a PCIe 3.0 x16 slot.
# The times are assumed: they are of the right order, and not calibrated.
name: connectx-5
family: mlx5
part_id: 4119
firmware: 16.35.2000
core_clock_mhz: 156.25
roce_v2: true
cqe_size: 64
limits:
  log_max_qps: 18
  log_max_queue_size: 15
  log_max_cqs: 24
  log_max_cq_size: 22
  log_max_srqs: 23
  log_max_srq_size: 15
  log_max_keys: 24
  log_max_pds: 23
  log_max_reads: 4
  log_max_message: 30
  max_send_wqe_bytes: 1024
  max_receive_wqe_bytes: 512
pcie:
  generation: 3
  lanes: 16
  max_payload: 256
  max_read_request: 512
  read_completion: 128
  outstanding_reads: 256
  doorbell_latency_ns: 200
  blueflame_line_ns: 25
  read_latency_ns: 380
  write_latency_ns: 180
link:
  infiniband_gbps: 100
  ethernet_gbps: 100
  infiniband_overhead: 0.007
  cable_latency_ns: 70
  ethernet_latency_ns: 200
  switch_latency_ns: 140
  ethernet_switch_latency_ns: 270
pipeline:
  units: 8
  wqe_interval: 12.5
  response_interval: 8.3
  packet_interval: 1
  send_latency: 18
  receive_latency: 28
  completion_latency: 4
  atomic_latency: 10
  atomic_locks: 4096
  coalesced_acks: 8
  send_buffer_bytes: 24576
  min_ack_timeout: 12
cache:
  qp_contexts: 1024
  keys: 4096
  translations: 65536
  parallel_misses: 8
host:
  post_ns: 60
  doorbell_ns: 140
  post_receive_ns: 20
  poll_ns: 30
  wake_ns: 3000
