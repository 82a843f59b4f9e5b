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
  doorbell_latency_ns: 200
  read_latency_ns: 420
  write_latency_ns: 200
link:
  infiniband_gbps: 100
  ethernet_gbps: 100
  cable_latency_ns: 100
  switch_latency_ns: 150
pipeline:
  wqe_interval: 2
  packet_interval: 1.5
  send_latency: 25
  receive_latency: 25
  completion_latency: 8
  send_buffer_bytes: 24576
  min_ack_timeout: 12
host:
  post_ns: 80
  doorbell_ns: 100
  post_receive_ns: 30
  poll_ns: 30
  wake_ns: 3000
