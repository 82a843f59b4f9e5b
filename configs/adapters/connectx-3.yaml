# ConnectX-3 VPI on FDR InfiniBand or 40 Gb/s Ethernet, in a PCIe 3.0 x8 slot.
# docs/accuracy.md lists the sources that are named here. "fitted" is what `hcasim accuracy --refit`
# gives; "set by" a source means chosen so that the model gives that source's figure.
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
  max_payload: 256                # cx3-fdr-b2b
  max_read_request: 512           # cx3-fdr-b2b
  read_completion: 128            # kalia16, for Intel hosts
  outstanding_reads: 64           # assumed
  doorbell_latency_ns: 199        # fitted
  blueflame_line_ns: 49           # fitted
  read_latency_ns: 345            # fitted; storm19 gives 300 to 400
  write_latency_ns: 150           # assumed
link:
  infiniband_gbps: 54.545         # four lanes of 14.0625 Gb/s, with 64b/66b
  ethernet_gbps: 40
  infiniband_overhead: 0.007      # set by cx3-ib-host, cx6-hdr-vm and cx6-ib-cluster
  cable_latency_ns: 106           # fitted
  ethernet_latency_ns: 150        # assumed
  switch_latency_ns: 90           # assumed
  ethernet_switch_latency_ns: 13  # set by tulips: a switch and its cable add 269 ns
  switch_buffer_bytes: 64KiB      # assumed
congestion:
  control: none
pipeline:                         # times in cycles
  units: 2                        # assumed
  wqe_interval: 26.6              # set by kalia16: 32.1 M sends a second
  response_interval: 12.2         # set by kalia14: 22 M reads a second
  packet_interval: 12.2           # set by kalia14: 35 M inbound writes a second
  send_latency: 45                # assumed
  receive_latency: 75             # assumed
  completion_latency: 10          # assumed
  atomic_latency: 19.7            # fitted
  atomic_locks: 1                 # kalia16: the rate is the same on any number of addresses
  datapath_bytes: 16              # fitted
  coalesced_acks: 8               # assumed
  send_buffer_bytes: 16KiB        # assumed: enough to keep the link busy
  receive_buffer_bytes: 128KiB    # assumed
  min_ack_timeout: 16             # fukuoka21
cache:
  qp_contexts: 176                # set by storm19 and kalia14: enough for 160 QPs, not for 256
  keys: 100                       # lite17
  translations: 1024              # lite17: 4 MB
  parallel_misses: 0.6            # set by storm19: 1.7 M reads a second at 1,280 QPs
commands:
  create_qp_us: 310                # ledford13: rdma_create_qp takes 313 us
  modify_qp_us: 100                # assumed
  create_queue_us: 200             # assumed
  create_key_us: 30                # assumed
  other_us: 20                     # assumed
  reset_us: 1000                   # assumed
host:
  post_ns: 60                     # assumed
  doorbell_ns: 81                 # fitted
  post_receive_ns: 20             # assumed
  poll_ns: 41                     # fitted
  wake_ns: 3000                   # assumed
