#!/bin/bash
# SPDX-License-Identifier: MIT
# Checks how ROCm's own programs show each profile.

# shellcheck source=tests/gpus/lib.sh
. "$(dirname "$0")/lib.sh"

# on_every_profile COMMAND... plugs in as many profiles at a time as fit, and runs the command for
# each such batch. `batch` then has the profile of each GPU, in the order of the nodes.
on_every_profile() {
  local profile die cards=() batch=() bay_folders=("$bays"/*)
  for profile in "${profiles[@]}"; do
    if [ $((${#batch[@]} + dies_of[$profile])) -gt ${#bay_folders[@]} ]; then
      plug "${cards[@]}"
      "$@"
      cards=() batch=()
    fi
    cards+=("$profile")
    for ((die = 0; die < dies_of[$profile]; die++)); do
      batch+=("$profile")
    done
  done
  plug "${cards[@]}"
  "$@"
}

# expect_rows KIND COMMAND... compares the command's output with the batch's rows of profiles.expected.
expect_rows() {
  local profile
  for profile in "${batch[@]}"; do
    sed -n "s/^$profile  *$1  *//p" "$here/profiles.expected" | grep . ||
      fail "tests/gpus/profiles.expected has no '$1' row for the profile $profile; add one"
  done >want
  "${@:2}" >got
  diff -u want got
}

# One line for each GPU: name, compute units, wave size, the MiB of each pool, and ISA. It leaves out
# the "extended" pool under which ROCm 6 offers all VRAM once more.
summarize_rocminfo() {
  rocminfo | awk '
    { sub(/ +$/, ""); value = $0; sub(/^[^:]*: */, "", value) }
    /^ *Marketing Name:/ { line = value }
    /^ *(Compute Unit|Wavefront Size):/ { line = line "|" value + 0 }
    /^ *Segment:/ { pool = value ~ /COARSE/ ? "coarse" : value ~ /FINE/ ? "fine" : "lds" }
    /^ *Segment:.*EXTENDED/ { pool = "" }
    /^ *Size:/ && pool { line = line "|" pool " " value / 1024 }
    /^ *Name: *amdgcn/ { sub(/.*--/, "", value); print line "|" value }'
}

test_rocminfo_shows_every_profile() {
  on_every_profile expect_rows rocminfo summarize_rocminfo
}

test_the_size_of_a_gpu_can_be_changed() {
  plug mi210:cus=2:vram_mib=48 w6800:cus=80
  summarize_rocminfo | cut -d'|' -f2,4 >out
  expect_lines out <<<$'2|coarse 48\n80|coarse 32768'
  hsa_client vram
}

# expect_xnack SETTING SUFFIX, for the first GPU.
expect_xnack() {
  if [ "$1" = unset ]; then unset HSA_XNACK; else export HSA_XNACK=$1; fi
  summarize_rocminfo >out
  expect_equal "$(sed -n '1s/.*:xnack//p' out)" "$2"
}

test_xnack_is_on_where_every_gpu_allows_it() {
  plug barcelo rx580:cus=1
  expect_xnack unset +
  expect_xnack 0 -
  plug barcelo mi250x:cus=1
  expect_xnack unset -
  expect_xnack 1 +
  for other in mi50 mi25 w6800; do
    plug barcelo $other:cus=2
    expect_xnack 1 -
  done
}

test_only_gfx90a_has_a_reduced_cooperative_count() {
  plug mi210 mi250x mi50
  hsa_client >out
  expect_lines out <<<$'gfx90a 104 104\ngfx90a 110 110\ngfx90a 110 110\ngfx906 60 60'
  HSA_COOP_CU_COUNT=1 hsa_client >out
  expect_lines out <<<$'gfx90a 104 96\ngfx90a 110 96\ngfx90a 110 96\ngfx906 60 60'
}

summarize_topology() {
  local node
  for node in "$nodes"/[1-9]; do
    read_properties "$node/properties"
    printf '%s doorbell %d svm %d exceptions %d gws %d save %#x stack %#x\n' "$(<"$node/name")" \
      $((property[capability] >> 12 & 3)) $((property[capability] >> 27 & 1)) \
      $((property[capability] >> 29 & 1)) "${property[num_gws]}" \
      "${property[cwsr_size]}" "${property[ctl_stack_size]}"
  done
}

test_the_topology_has_each_generations_limits() {
  on_every_profile expect_rows topology summarize_topology
}

summarize_rocm_smi() {
  rocm-smi --showid --showmeminfo vram --json |
    jq -r '.[] | [."GPU ID" // ."Device ID", (."VRAM Total Memory (B)" | tonumber / 1048576),
      ."VRAM Total Used Memory (B)"] | join(" ")'
}

expect_memory_and_processes() {
  local used
  expect_rows rocm-smi summarize_rocm_smi

  # ROCr keeps a little VRAM for itself. On gfx8 it uses SDMA only if it is told to.
  # From ROCm 6 on it would also keep 140 MiB for scratch memory.
  HSA_SCRATCH_SINGLE_LIMIT=0 HSA_ENABLE_SDMA=1 start_client vram wait again
  rocm-smi --showmeminfo vram --showpids --json >out
  jq '[.[] | ."VRAM Total Used Memory (B)" | values | tonumber]' out >used
  expect_equal "$(jq 'map(select(. / 16777216 | floor == 1)) | length' used)" ${#batch[@]}
  jq -r ".system.PID$client" out >process
  expect_match process "^hsa_client, ${#batch[@]}, [0-9]+, [1-9][0-9]*, "
  # The cards also count their page tables, which a process's figure leaves out.
  used=$(cut -d, -f3 process)
  expect_equal "$(jq "add - $used | . > 0 and . < 2097152" used)" true
  finish_client
}

test_rocm_smi_shows_every_profile_with_its_memory_and_processes() {
  on_every_profile expect_memory_and_processes
}

# On gfx8, Linux refuses this; see docs/driver.md.
test_a_queue_can_change_its_priority_on_every_profile() {
  on_every_profile expect_status 0 hsa_client queue
}

expect_no_readings() {
  expect_status 0 rocm-smi
  expect_equal "$(<err)" ''
  # Without a reading of the power, ROCm 5 prints N/A and ROCm 6 prints 0.
  expect_equal "$(grep -Ec '^[0-7] .* 0[.]0(c +N/A|°C +0[.]0W) .*Mhz +0% +auto +0[.]0W +0% +0% *$' out)" \
    ${#batch[@]}
}

test_bare_rocm_smi_succeeds_with_nominal_clocks_and_no_readings() {
  on_every_profile expect_no_readings
  plug mi210 rx580
  expect_status 0 rocm-smi
  expect_equal "$(grep '^[01] ' out | grep -o '[0-9]*Mhz' | xargs)" '1700Mhz 1600Mhz 1340Mhz 2000Mhz'
  plug mi210:cus=1
  rocm-smi --showallinfo >out || expect_equal $? 2 # the status of ROCm 5 for "not supported"
  expect_match out 'Card [Ss]eries:.*AMD Instinct MI210'
}

# The rows of the matrix that follows a heading in rocm-smi's output.
matrix() {
  awk -v heading="$1" '/^=/ { inside = index($0, heading) } inside && /^GPU[0-9] / {
    $1 = ""; gsub(/50000-/, ""); print substr($0, 2) }' out
}

test_rocm_smi_shows_the_links_of_four_mi250x() {
  plug mi250x:cus=1{,,,}
  rocm-smi --showtopo --shownodesbw >out
  matrix Bandwidth | sed 4q >rows
  expect_lines rows <<'END'
N/A 200000 50000 0-0 0-0 0-0 100000 0-0
200000 N/A 0-0 50000 0-0 50000 0-0 0-0
50000 0-0 N/A 200000 100000 0-0 0-0 0-0
0-0 50000 200000 N/A 0-0 0-0 0-0 50000
END
  matrix Weight | sed 2q >rows
  expect_lines rows <<<$'0 15 15 30 30 30 15 30\n15 0 30 15 30 15 30 30'
}

test_only_cards_of_one_model_and_number_share_a_hive() {
  plug mi210:cus=1:hive={1,1,2} mi50:cus=1:hive=1 mi210:cus=1
  rocm-smi --showtopo >out
  expect_equal "$(matrix 'Link Type' | sed 1q)" '0 XGMI PCIE PCIE PCIE'
  expect_equal "$(matrix Weight | sed 1q)" '0 15 40 40 40'
}

test_the_name_amdgpu_is_a_folder_that_can_be_removed() {
  local switch=/sys/module/kfdkit_amdgpu/parameters/amdgpu_alias
  expect_equal "$(realpath /sys/module/amdgpu/parameters)" "${switch%/*}"
  expect_equal "$(find "$build/lib/kfdkit/modules" -name 'amdgpu.ko*')" ''
  echo N >$switch
  test ! -e /sys/module/amdgpu
  echo Y >$switch
  expect_equal "$(</sys/module/amdgpu/initstate)" live
}

tap_main
