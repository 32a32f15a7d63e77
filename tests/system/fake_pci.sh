# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Prints synthetic devices as `lspci -xxx` would.

# pci_device ADDRESS VENDOR:DEVICE ROLE SECONDARY-BUS [BIT]...
pci_device() {
  local address=$1 vendor=0x${2%:*} device=0x${2#*:} role=$3 bus=0x$4 bit offset
  local -a config
  for ((offset = 0; offset < 256; offset++)); do config[offset]=0; done
  config[0]=$((vendor & 255)) config[1]=$((vendor >> 8))
  config[2]=$((device & 255)) config[3]=$((device >> 8))
  # Power management comes first, then PCI Express at 0x58.
  config[6]=0x10 config[0x34]=0x50 config[0x50]=1 config[0x51]=0x58 config[0x58]=0x10
  case $role in
    gpu) config[0x0b]=3 config[0x5a]=0x02 ;;
    plain-gpu) config[0x0b]=3 config[0x51]=0 ;;
    accelerator) config[0x0b]=0x12 config[0x5a]=0x02 ;;
    audio) config[0x0b]=4 config[0x0a]=3 config[0x5a]=0x02 ;;
    root) config[0x5a]=0x42 ;;&
    up) config[0x5a]=0x52 ;;&
    down) config[0x5a]=0x62 ;;&
    *) config[0x0b]=6 config[0x0a]=4 config[0x0e]=1 config[0x19]=$bus config[0x1a]=$bus ;;
  esac
  for bit in "${@:5}"; do
    case $bit in
      routing) ((config[0x7c] |= 0x40)) ;;
      32bit) ((config[0x7c] |= 0x80)) ;;
      64bit) ((config[0x7d] |= 0x01)) ;;
      reqen) ((config[0x80] |= 0x40)) ;;
      egress) ((config[0x80] |= 0x80)) ;;
      version1) ((config[0x5a] -= 1)) ;;
      *) fail "there is no bit '$bit'" ;;
    esac
  done
  echo "$address Device $2"
  for ((offset = 0; offset < 256; offset += 16)); do
    printf '%02x:' "$offset"
    printf ' %02x' "${config[@]:offset:16}"
    echo
  done
  echo
}

# root_port ADDRESS BUS [BIT]..., and so on
root_port() { pci_device "$1" 8086:1901 root "${@:2}"; }
upstream_port() { pci_device "$1" 10b5:8747 up "${@:2}"; }
downstream_port() { pci_device "$1" 10b5:8747 down "${@:2}"; }
# gpu ADDRESS DEVICE [BIT]...
gpu() { pci_device "$1" "1002:$2" gpu 0 "${@:3}"; }
