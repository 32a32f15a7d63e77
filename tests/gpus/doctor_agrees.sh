# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Compares the doctor's exit status and its list of HIP's devices with what a HIP program finds. The
# script that includes this sets `program` to every_device, and defines `with_runtime COMMAND...`.

# Compares the doctor's output with that of the program. The caller has put what the program found
# in `status` and `devices`.
expect_doctor() {
  expect_status "$status" "$@" --json
  # shellcheck disable=SC2016 # jq expands it
  expect_json '[.hip_devices[] as $node | .gpus[] | select(.kfd_nodes | index($node)).address] | join(" ")' \
    "$devices"
  expect_json '[.checks[] | select(.status == "problem" and .advice == null)]' '[]'
}

# Makes a sysroot with this machine's /sys and /dev, and empty files named like the runtime's
# libraries. The doctor cannot run the runtime of a sysroot, so this tests its own model of HIP's
# rules.
make_copy() {
  mkdir -p copy/usr/lib
  ln -s /sys /dev copy
  jq -r '.checks[] | select(.layer == "runtime" or .layer == "hip").finding' out |
    grep -Eo 'lib(hsa-runtime64|amdhip64)[.]so[.0-9]*' | (cd copy/usr/lib && xargs touch)
}

# agree_on_this_machine [NAME=VALUE]... sets `status` and `devices`.
# shellcheck disable=SC2154 # see above
agree_on_this_machine() {
  status=0
  with_runtime env "$@" "$program" >found 2>&1 || status=1
  devices=$(sed -n 's/^device //p' found | xargs)
  echo "with $*: $(<found)"
  expect_doctor with_runtime env "$@" "$kfdctl" doctor
  cp out live
  [ -d copy ] || make_copy
  with_runtime env "$@" "$kfdctl" doctor --collect - >archive
  expect_doctor kfdctl doctor archive
}

# agree [NAME=VALUE]...
agree() {
  local status devices
  agree_on_this_machine "$@"
  expect_doctor env "$@" kfdctl doctor --sysroot copy
}

agree_on() {
  local cards
  read -ra cards <<<"$1"
  plug "${cards[@]}"
  agree "${@:2}"
}

uuid_of_node() {
  # shellcheck disable=SC2154 # from lib.sh
  read_properties "$nodes/$1/properties"
  # shellcheck disable=SC2154
  printf 'GPU-%016x' "${property[unique_id]}"
}

agree_on_lists() {
  local name=$1 list
  plug mi210:cus=1 w6800:cus=2 mi50:cus=1
  for list in '' 0 2,0 3 -1 1,5,0 1,1,0 ' 1' '0, 1' 0x1 01 '"2,1"' 1,,0 '2,' all "$(uuid_of_node 3)" \
    "1,$(uuid_of_node 1)" GPU-ffff; do
    agree "$name=$list"
  done
}

agree_on_lists_together() {
  plug mi210:cus=1 w6800:cus=2 mi50:cus=1
  agree ROCR_VISIBLE_DEVICES=1 HIP_VISIBLE_DEVICES=1
  agree ROCR_VISIBLE_DEVICES=2,1 HIP_VISIBLE_DEVICES=1
  agree ROCR_VISIBLE_DEVICES=2,1 CUDA_VISIBLE_DEVICES=2
  agree HIP_VISIBLE_DEVICES=1 CUDA_VISIBLE_DEVICES=7
  agree HIP_VISIBLE_DEVICES= CUDA_VISIBLE_DEVICES=1
  agree CUDA_VISIBLE_DEVICES=
  agree GPU_DEVICE_ORDINAL=7
}

agree_on_xnack() {
  agree_on mi210:cus=1 HSA_XNACK=1
  agree_on 'mi210:cus=1 rx580:cus=1' HSA_XNACK=1
  agree_on 'mi210:cus=1 barcelo' HSA_XNACK=1
  agree_on 'mi210:cus=1 w6800:cus=2' HSA_XNACK=1
  agree HSA_XNACK=1 ROCR_VISIBLE_DEVICES=0
  agree HSA_XNACK=1 ROCR_VISIBLE_DEVICES=1
  agree HSA_XNACK=0
  agree_on mi50:cus=1 HSA_XNACK=1
  agree_on mi210:cus=1:svm=off HSA_XNACK=1
  agree_on 'mi210:cus=1 mi210:cus=1:svm=off' HSA_XNACK=1 HIP_VISIBLE_DEVICES=0
}

agree_on_a_bad_path_beside_a_good_one() {
  agree_on 'mi210:cus=1 mi50:cus=1:root=old'
  agree ROCR_VISIBLE_DEVICES=0
  agree HIP_VISIBLE_DEVICES=1
}

# As in a rootless container that was given one of two GPUs. AMD's thunk fails there and ours does
# not. The doctor assumes that a sysroot has AMD's thunk.
agree_without_a_render_node() {
  local status devices
  plug mi210:cus=1 mi50:cus=1
  read_properties "$nodes/2/properties"
  rm "/dev/dri/renderD${property[drm_render_minor]}"
  agree_on_this_machine
  # shellcheck disable=SC2154 # from lib.sh
  if grep -qF "$build/lib/libhsakmt" live; then
    expect_equal "$status" 0
  else
    expect_equal "$status" 1
  fi
  expect_status 1 kfdctl doctor --sysroot copy --json
  expect_check 'render node' problem "AMD's thunk"
}

check_agreement() {
  local profile path
  # shellcheck disable=SC2154 # from lib.sh
  for profile in "${profiles[@]/%/:cus=2}"; do
    for path in '' :root=old :switch=routing :switch=no-routing-down :egress=blocked; do
      tap_case "$profile$path" agree_on "$profile$path"
    done
  done
  tap_case 'a bad path beside a good one' agree_on_a_bad_path_beside_a_good_one
  tap_case ROCR_VISIBLE_DEVICES agree_on_lists ROCR_VISIBLE_DEVICES
  tap_case HIP_VISIBLE_DEVICES agree_on_lists HIP_VISIBLE_DEVICES
  tap_case 'the lists together' agree_on_lists_together
  tap_case 'a missing render node' agree_without_a_render_node
  tap_case HSA_XNACK agree_on_xnack
  tap_case 'an override within a family' agree_on barcelo HSA_OVERRIDE_GFX_VERSION=9.0.0
  tap_finish
}
