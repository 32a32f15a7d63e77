#!/bin/bash
# SPDX-License-Identifier: MIT
# Checks that none of Mesa's drivers takes a virtual GPU or crashes on it, and that Mesa then renders
# in software. The guest's cards include models that Mesa drives on real hardware.

# shellcheck source=tests/gpus/lib.sh
. "$(dirname "$0")/lib.sh"

export XDG_RUNTIME_DIR=/tmp MESA_SHADER_CACHE_DISABLE=true
unset DISPLAY WAYLAND_DISPLAY
name_switch=/sys/module/kfdkit_amdgpu/parameters/amdgpu_drm_name

# under_each_name COMMAND... runs it with the name that the nodes have on a host, and in a guest.
under_each_name() {
  local setting
  for setting in N:kfdkit Y:amdgpu; do
    echo "${setting%:*}" >$name_switch
    expect_match /proc/self/fdinfo/7 "^drm-driver:.${setting#*:}$" 7</dev/dri/renderD128
    "$@"
  done
}

# Runs a program that may fail, but not by a signal.
survive() {
  "$@" >out 2>err || [ $? -lt 126 ] || fail "$1 crashed or is missing:"$'\n'"$(cat out err)"
}

expect_only_lavapipe() {
  expect_status 0 vulkaninfo --summary
  expect_equal "$(awk '$1 == "driverID" { print $3 }' out)" DRIVER_ID_MESA_LLVMPIPE
}

test_vulkan_has_only_the_software_renderer_in_a_guest() {
  expect_equal "$(<$name_switch)" Y
  expect_only_lavapipe
}

# RADV reports an error for all of its GPUs, real ones too, unless it skips ours.
test_radv_skips_the_nodes_under_the_name_that_they_have_on_a_host() {
  unset VK_LOADER_DRIVERS_DISABLE
  echo N >$name_switch
  VK_LOADER_DEBUG=driver expect_only_lavapipe
  expect_match err libvulkan_radeon
  expect_no_match err 'INITIALIZATION_FAILED|failed with error'
}

test_radv_takes_no_node_that_is_called_amdgpu() {
  unset VK_LOADER_DRIVERS_DISABLE
  echo Y >$name_switch
  survive vulkaninfo --summary
  expect_match err 'amdgpu: failed to find gfx or compute'
  expect_no_match out RADV
}

expect_software_egl() {
  local platform
  survive eglinfo
  expect_no_match out radeonsi
  for platform in GBM Surfaceless; do
    awk -v want="$platform platform:" '/ platform:$/ { inside = $0 == want } inside' out >section
    expect_match section 'driver name: (kms_)?swrast'
  done
}

test_radeonsi_declines_and_egl_renders_in_software() {
  under_each_name expect_software_egl
  expect_match err 'amdgpu: failed to find gfx or compute'
}

expect_no_video_driver() {
  local node
  for node in /dev/dri/renderD*; do
    survive vainfo --display drm --device "$node"
    expect_match err 'vaInitialize failed'
    expect_no_match out VAProfile
  done
}

test_va_api_finds_no_driver() {
  under_each_name expect_no_video_driver
  expect_match err 'amdgpu: failed to find gfx or compute'
}

tap_main
