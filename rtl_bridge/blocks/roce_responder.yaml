# How roce_responder is told of its host. Registers 0x00 to 0x3c hold the operands of the next
# command, and bit 31 of a command's index says that the entry is in use.
features: [write, read, roce_v1, ipv4, ipv6, vlan]
connections: 16
regions: 16
exact_replies: true

start:
  - write: {0x00: mac >> 32, 0x40: mac}

register:
  - write:
      0x00: key
      0x04: remote_read << 25 | remote_write << 24 | pd
      0x08: length
      0x0c: length >> 32
      0x10: address
      0x14: address >> 32
      0x48: 1 << 31 | index

deregister:
  - write: {0x48: index}

connect:
  - write:
      0x00: qpn
      0x04: remote_read << 25 | remote_write << 24 | pd
      0x08: log_mtu << 24 | remote_qpn
      0x0c: remote_psn
      0x10: gid_low
      0x14: gid_low >> 32
      0x18: gid_high
      0x1c: gid_high >> 32
      0x20: remote_gid_low
      0x24: remote_gid_low >> 32
      0x28: remote_gid_high
      0x2c: remote_gid_high >> 32
      0x30: ethertype << 12 | vlan
      0x44: 1 << 31 | index

disconnect:
  - write: {0x44: index}
