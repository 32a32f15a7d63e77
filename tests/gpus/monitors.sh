#!/bin/bash
# SPDX-License-Identifier: MIT
# Checks what rocm-smi, amd-smi and nvtop show of a ROCr program, while it keeps the GPU busy and
# while it is idle. The guest has one mi210. CASES picks the tools that a system has.

# shellcheck source=tests/gpus/lib.sh
. "$(dirname "$0")/lib.sh"

# The client allocates 16 MiB. ROCr adds less than 4 MiB, once it keeps none for scratch memory.
export HSA_SCRATCH_SINGLE_LIMIT=0
is_clients_memory='. >= 16 and . < 20'

# holds FILTER is true if the jq filter is true of the file `out`.
holds() {
  jq -e "$1" out >/dev/null
}

expect_true() {
  holds "$1" || fail "not true: $1"$'\n'"$(<out)"
}

# watch_client LOOK runs the client busy, then idle, and then not at all. LOOK writes a tool's view
# to `out`, as {total_mib, used_mib, load, processes: {PID: MIB}}.
watch_client() {
  local look=$1 step load
  for step in busy wait; do
    load='.load == 0'
    [ $step = wait ] || load='.load >= 20 and .load <= 100'
    start_client vram $step
    eventually looks_like "$load"
    expect_true ".total_mib == 65520 and (.used_mib | $is_clients_memory)"
    expect_true ".processes.\"$client\" | $is_clients_memory"
    finish_client
    eventually looks_like '.used_mib == 0 and .load == 0'
    expect_true ".processes | has(\"$client\") | not"
  done
}

looks_like() {
  "$look" >out || fail "$look failed"
  holds "$1" || ! cat out
}

look_with_rocm_smi() {
  # With no process to show, some releases print a line of text before their JSON.
  rocm-smi --showuse --showmeminfo vram --showpids --json | sed -n '/^{/p' | jq '
    def mib: tonumber / 1048576;
    { total_mib: .card0."VRAM Total Memory (B)" | mib,
      used_mib: .card0."VRAM Total Used Memory (B)" | mib,
      load: .card0."GPU use (%)" | tonumber,
      processes: (.system // {} | with_entries(select(.key | startswith("PID"))
        | .key |= .[3:] | .value |= (split(", ")[2] | mib))) }'
}

test_rocm_smi_shows_memory_load_and_processes() {
  watch_client look_with_rocm_smi
}

# Release 10 wraps the list of GPUs in an object.
amd_smi() {
  amd-smi "$@" --json | sed -n '/^[[{]/,$p' | jq '(objects | .gpu_data) // . | .[0]'
}

look_with_amd_smi() {
  { amd_smi metric --usage --mem-usage && amd_smi process; } | jq -s '
    { total_mib: .[0].mem_usage.total_vram.value,
      used_mib: .[0].mem_usage.used_vram.value,
      load: .[0].usage.gfx_activity.value,
      processes: [.[1] | .. | .process_info? | objects
        | { key: .pid | tostring, value: (.mem_usage.value / 1048576) }] | from_entries }'
}

test_amd_smi_shows_memory_load_and_processes() {
  watch_client look_with_amd_smi
}

test_an_ordinary_user_sees_the_memory_in_use_but_not_the_fdinfo_of_others() {
  start_client vram wait
  grep -l '^drm-memory-vram' "/proc/$client"/fdinfo/* >files
  expect_status 1 as_nobody cat "$(head -n 1 files)"
  expect_match err 'Permission denied'
  as_nobody cat /sys/class/drm/renderD128/device/mem_info_vram_used >out
  expect_true ". / 1048576 | $is_clients_memory"
  finish_client
}

test_amd_smi_identifies_the_card() {
  amd_smi static >out
  expect_json '[.bus.bdf, .asic.device_id, .asic.market_name, .vram.size.value]' \
    '["4b46:01:00.0","0x740f","AMD Instinct MI210",65520]'
  expect_json '[.bus.max_pcie_speed.value, .bus.max_pcie_width]' '[16,16]'
  amd_smi metric >out
  expect_json '[.clock.gfx_0.clk.value, .clock.mem_0.clk.value, .power.socket_power]' '[1700,1600,"N/A"]'
}

# nvtop lists processes only on its screen, which tmux can print.
start_nvtop() {
  export TMUX_TMPDIR=$PWD XDG_CONFIG_HOME=$PWD LC_ALL=C.UTF-8
  tmux new-session -d -x 160 -y 40 nvtop --no-plot --delay 5
  trap 'tmux kill-server' EXIT
}

nvtop_shows() {
  tmux capture-pane -p >screen
  grep -Eq "$1" screen || ! cat screen
}

test_nvtop_shows_memory_load_and_processes() {
  local much='([2-9][0-9]|100)%' memory='1[6-9]MiB'
  start_nvtop
  start_client vram busy
  eventually nvtop_shows "^ *$client +root +0 +Compute +$much +$memory .*hsa_client"
  eventually nvtop_shows "GPU\[[| ]*$much\] +MEM\[[| ]*0\.01[6-9]Gi/63\.984Gi\]"
  expect_match screen 'Device 0 \[AMD Instinct MI210\]'
  expect_match screen 'GPU 1700MHz +MEM 1600MHz +TEMP N/A'
  finish_client

  start_client vram wait
  eventually nvtop_shows "^ *$client +root +0 +Compute +0% +$memory .*hsa_client"
  eventually nvtop_shows 'GPU\[ *0%\]'
  finish_client
  eventually nvtop_shows 'MEM\[ *0\.000Gi/63\.984Gi\]'
}

tap_main
