origin: >-
  Blog post "InfiniBand OFA 드라이버 설치 및 설정 방법", 2019-06-05.
setup: {adapter: connectx-3, rate: fdr, pcie: 3.0x8, mtu: 2048, path: direct}
limits:
  bandwidth_worst: 1
series:
  - test: send_bw
    figures:
      bw_gbps: {64K: 49.57}
