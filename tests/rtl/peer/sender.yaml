features: [ipv4]
first_qpn: 0x100

start:
  - set: {mac_i: mac, ip_i: ip}

# It asks for the address of the other end by ARP, and gets a datagram from there.
connect:
  - set: {remote_mac_i: remote_mac, remote_ip_i: remote_ip, remote_qpn_i: remote_qpn}
  - {set: {say_data_i: 0xffffffffffff << 16 | mac >> 32, say_last_i: 0}, offer: say}
  - {set: {say_data_i: mac << 32 | 0x08060001}, offer: say}
  - {set: {say_data_i: 0x080006040001 << 16 | mac >> 32}, offer: say}
  - {set: {say_data_i: mac << 32 | ip}, offer: say}
  - {set: {say_data_i: remote_ip >> 16}, offer: say}
  - {set: {say_data_i: remote_ip << 48, say_last_i: 1}, offer: say}
  - udp: {port: 5000, data: [be24: qpn, le16: mtu]}
  - {if: mtu == 256, await_udp: 5001}

post_send:
  - set: {address_i: address, psn_i: psn}
    offer: job
