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
  doorbell_latency_ns: 200
  read_latency_ns: 420
  write_latency_ns: 200
link:
  infiniband_gbps: 54.545
  ethernet_gbps: 40
  cable_latency_ns: 100
  switch_latency_ns: 150
pipeline:
  wqe_interval: 16
  packet_interval: 12
  send_latency: 60
  receive_latency: 60
  completion_latency: 20
  send_buffer_bytes: 16384
  min_ack_timeout: 16
host:
  post_ns: 80
  doorbell_ns: 100
  post_receive_ns: 30
  poll_ns: 30
  wake_ns: 3000
