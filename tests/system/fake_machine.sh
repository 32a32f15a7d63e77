# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Makes up a machine's sys and dev in the current folder.

# shellcheck source=tests/system/fake_pci.sh disable=SC2154 # lib.sh sets here
. "$here/fake_pci.sh"

unset "${!HSA_@}" "${!ROCR_@}" HIP_VISIBLE_DEVICES CUDA_VISIBLE_DEVICES GPU_DEVICE_ORDINAL
kfd=sys/class/kfd/kfd
nodes=$kfd/topology/nodes
devices=sys/bus/pci/devices

# put FILE LINE...
put() {
  mkdir -p "${1%/*}"
  printf '%s\n' "${@:2}" >"$1"
}

# Turns one device of a dump into its sysfs folder.
install_device() {
  local address row folder
  read -r address _
  folder=$devices/0000:$address
  mkdir -p "$folder"
  while read -r _ row && [ -n "$row" ]; do
    printf %b "\\x${row// /\\x}"
  done >"$folder/config"
}

# add_link FROM TO TYPE FLAGS MEGABYTES-PER-SECOND [FOLDER]
add_link() {
  put "$nodes/$1/${6:-io_links}/$2/properties" \
    "type $3" "node_from $1" "node_to $2" "weight 20" "max_bandwidth $5" "flags $4"
}

add_node() {
  put "$nodes/$1/gpu_id" "$2"
  put "$nodes/$1/name" ''
  put "$nodes/$1/mem_banks/0/properties" "size_in_bytes $((8 << 30))"
  put "$nodes/$1/properties" "${@:3}"
}

add_cpu() {
  add_node 0 0 'cpu_cores_count 4'
  put dev/kfd
}

# add_gpu NODE DEVICE TARGET [CAPABILITY] puts it on the bus with the node's number.
add_gpu() {
  root_port "00:0$1.0" "0$1" 32bit 64bit | install_device
  gpu "0$1:00.0" "$2" | install_device
  add_node "$1" "100$1" 'novelty not-a-number' 'simd_count 120' 'simd_per_cu 2' \
    "gfx_target_version $3" "location_id $(($1 << 8))" "drm_render_minor $((127 + $1))" \
    "capability $((${4:-0x8002000}))"
  add_link "$1" 0 2 1 32000
  put "dev/dri/renderD$((127 + $1))"
}

two_architectures() {
  add_cpu
  add_gpu 1 7590 120000
  add_gpu 2 73ff 100302
}

# remove_node NODE leaves its GPU on the bus.
remove_node() {
  rm -r "${nodes:?}/$1" "dev/dri/renderD$((127 + $1))"
}

# bind_driver NODE DRIVER
bind_driver() {
  ln -s "../../drivers/$2" "$devices/0000:0$1:00.0/driver"
}

# add_partition NODE INDEX makes a node of one part of the MI300X on bus 1.
add_partition() {
  add_node "$1" "100$1" 'simd_count 152' 'simd_per_cu 4' 'gfx_target_version 90402' \
    "location_id $((256 + $2))" "drm_render_minor $((127 + $1))" "capability $((0x8002000))"
  add_link "$1" 0 2 1 32000
  put "dev/dri/renderD$((127 + $1))"
}

# expect_doctor STATUS COMMAND... also checks that every problem comes with advice.
expect_doctor() {
  expect_status "$@" --json
  expect_json '[.checks[] | select(.status == "problem" and .advice == null)]' '[]'
  expect_json '[.gpus[].atomics | select(.verdict != "works" and .advice == null)]' '[]'
}
