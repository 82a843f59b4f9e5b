extends: ConnectX-5
pcie: {generation: 3, lanes: 8}
link: {cable_latency_ns: 120}
host: {post_ns: 75}
