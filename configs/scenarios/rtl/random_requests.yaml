# Writes and reads for a peer, of many sizes and alignments, among gaps, duplicates, bad keys,
# strangers and damage, while its regions and connections come and go.
adapter: connectx-5
link: ethernet
hosts: {left: {}, right: {}}
steps:
  - random: {slot: peer, jobs: 2500, backpressure: 0}
  - random: {slot: peer, jobs: 500, backpressure: 20}
