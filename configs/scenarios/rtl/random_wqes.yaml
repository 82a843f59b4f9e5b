# WQEs of every kind and size, sound and faulty, on every queue that a send_queue block holds.
adapter: [connectx-3, connectx-5]
link: ethernet
hosts: {left: {}}
steps:
  - random: {slot: send_queue, jobs: 15000}
  - random: {slot: send_queue, jobs: 15000, queues: 8, backpressure: 0}
  # Past the wrap of the 16-bit index.
  - random: {slot: send_queue, jobs: 130000, queues: 2, backpressure: 0}
