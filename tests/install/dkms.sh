#!/bin/bash
# SPDX-License-Identifier: MIT
# Usage: dkms-root CACHE bookworm dkms.sh FOLDER
#
# Tests how dkms.conf handles good, unsuitable and broken kernels, with the DKMS that is installed
# in the root file system FOLDER. For speed, the module is cut down to its probes and one empty
# file.

# shellcheck source=tests/install/dkms-lib.sh
. "$(dirname "$0")/dkms-lib.sh"

set_up() {
  local file
  debian=$(find_release '6.1.*[0-9]-amd64')
  for file in usr/sbin/dkms usr/lib/dkms etc/kernel/postinst.d/dkms; do
    rm -r "/${file:?}"
    cp -R "$1/$file" "/$file"
  done
  # Debian silences this warning of DKMS 3.2, and other distributions do not.
  sed -i '/deprecated "CLEAN/s/^#//' /usr/sbin/dkms

  printf '%s\n' '#include <linux/module.h>' 'MODULE_DESCRIPTION("empty");' 'MODULE_LICENSE("GPL");' \
    >"$source/kernel/main.c"
  sed -i '/^ccflags-y/i kfdkit_amdgpu-y := main.o' "$source/kernel/Kbuild"
  sed -i '/^#ifdef PROBE_/,$d' "$source/kernel/compat/probes.c"
  dkms add "$package" >/dev/null
}

# new_kernel NAME installs a copy of Debian's 6.1, and sets $release and $headers.
new_kernel() {
  release=$debian-$1
  headers=/usr/src/linux-headers-$release
  cp -a "/usr/src/linux-headers-$debian" "$headers"
  add_kernel "$release" "$headers"
}

break_build() {
  sed -i '1i #error "from the future"' "$headers/include/generated/autoconf.h"
}

mend_build() {
  sed -i 1d "$headers/include/generated/autoconf.h"
}

# Does what installing the package of the kernel $release does.
install_kernel_package() {
  expect_status 0 /etc/kernel/postinst.d/dkms "$release"
}

# Does what our Debian package's scripts do, on a machine that runs the kernel $release.
install_module_package() {
  printf '%s\n' '#!/bin/sh' "[ \"\$*\" = -r ] && echo $release || exec /bin/uname \"\$@\"" >./uname
  chmod +x uname
  cp "$headers/.config" "/boot/config-$release"
  PATH=$PWD:$PATH /usr/lib/dkms/common.postinst kfdkit "${package#*/}" '' '' 1
}

expect_no_module() {
  dkms status -k "$release" >known
  expect_no_match known 'built|installed'
}

test_adding_building_installing_and_removing_print_no_warning() {
  local action
  new_kernel clean
  for action in build install status remove; do
    expect_status 0 dkms $action "$package" -k "$release"
    expect_clean out err
    [ $action != install ] || expect_installed "$release"
  done
  expect_status 0 dkms add "$package"
  expect_clean out err
  expect_no_module
}

# The second kernel counts too, because DKMS reads dkms.conf differently once it has built a module.
test_a_new_kernel_gets_the_module_from_one_build() {
  local name
  sed -i '/^set -eu/a echo >>/tmp/probed' "$source/kernel/compat/probe.sh"
  for name in first second; do
    new_kernel $name
    : >/tmp/probed
    install_kernel_package
    expect_clean out err
    expect_installed "$release"
    expect_equal "$(wc -l </tmp/probed)" 1
  done
}

test_a_kernel_without_a_needed_option_installs_without_the_module() {
  new_kernel no-drm
  sed -i /^CONFIG_DRM=/d "$headers"/{.config,include/config/auto.conf}
  install_kernel_package
  expect_match err 'kfdkit: Linux .* lacks CONFIG_DRM[.]'
  expect_no_module
}

test_a_kernel_with_small_data_structures_installs_without_the_module() {
  new_kernel small
  sed -i s/^CONFIG_BASE_SMALL=0/CONFIG_BASE_SMALL=1/ "$headers"/{.config,include/config/auto.conf}
  install_kernel_package
  expect_match err 'kfdkit: Linux .* has CONFIG_BASE_SMALL[.]'
  expect_no_module
}

test_configfs_is_not_needed() {
  new_kernel no-configfs
  sed -i /^CONFIG_CONFIGFS_FS=/d "$headers"/{.config,include/config/auto.conf}
  install_kernel_package
  expect_installed "$release"
}

# Debian's kernels up to 6.1.0-18 lack linux/cleanup.h.
test_an_early_release_of_the_oldest_series_is_skipped_by_both_packages() {
  local common=/usr/src/linux-headers-6.1.0-18-common
  new_kernel old
  cp -as "$(sed -n 's|^include \(.*\)/Makefile$|\1|p' "$headers/Makefile")" $common
  rm $common/include/linux/cleanup.h
  cp --remove-destination "$(realpath $common/Makefile)" $common/Makefile
  echo "include $common/Makefile" >"$headers/Makefile"
  release=6.1.0-18-amd64
  add_kernel $release "$headers"
  install_kernel_package
  expect_match err 'too old: it lacks <linux/cleanup.h>[.] Use 6[.]1[.]79'
  expect_no_module

  expect_status 0 install_module_package
  expect_match err 'too old'
  expect_no_module
}

test_a_failed_build_does_not_fail_the_kernel_and_is_not_remembered() {
  new_kernel broken
  break_build
  install_kernel_package
  expect_match err "kfdkit: skipping Linux $release.*dkms install $package -k $release"
  expect_match "/var/lib/dkms/$package/build/make.log" 'from the future'
  expect_no_module
  mend_build
  install_kernel_package
  expect_installed "$release"
}

test_a_failed_build_by_hand_is_an_error_and_is_not_remembered() {
  new_kernel by-hand
  break_build
  ! dkms install "$package" -k "$release" &>out || fail "it was built"
  expect_match out make.log
  expect_no_match out BUILD_EXCLUSIVE
  mend_build
  expect_status 0 dkms install "$package" -k "$release"
  expect_installed "$release"
}

test_a_failed_build_fails_the_package_of_the_module() {
  new_kernel packaged
  break_build
  ! install_module_package &>out || fail "it was installed"
  expect_match "/var/lib/dkms/$package/build/make.log" 'from the future'
  expect_no_module
  mend_build
}

test_autoinstall_takes_headers_from_elsewhere() {
  new_kernel elsewhere
  rm "/lib/modules/$release/build"
  expect_status 0 dkms autoinstall -k "$release" --kernelsourcedir "$headers" \
    --no-prepare-kernel --no-clean-kernel # DKMS 2 would run `make mrproper` there.
  expect_installed "$release"
}

test_a_kernel_from_another_gcc_gets_that_one() {
  release=$(add_tree gcc)
  KBUILD_MODPOST_WARN=1 install_kernel_package
  expect_compiler "$release" 'GCC: .* 11[.]'
}

test_a_kernel_from_clang_gets_that_version_of_llvm() {
  release=$(add_tree clang)
  KBUILD_MODPOST_WARN=1 install_kernel_package
  expect_compiler "$release" 'clang version 15[.]'
}

test_a_kernel_from_the_default_clang_gets_llvm() {
  release=6.1.0-default-clang
  add_kernel $release /opt/linux/clang
  PATH=/usr/lib/llvm-15/bin:$PATH KBUILD_MODPOST_WARN=1 install_kernel_package
  expect_compiler $release 'clang version 15[.]'
}

set -e
set_up "${1:?usage: $0 FOLDER}"
set +e
tap_main
