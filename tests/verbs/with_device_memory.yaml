extends: connectx-5
device_memory: 128KiB
