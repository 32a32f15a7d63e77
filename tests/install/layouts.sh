#!/bin/bash
# SPDX-License-Identifier: MIT
# An installed kfdctl boots Debian's Linux 6.12 from folders that are laid out as on other
# distributions. tests/unit/kfdctl tests the choice among several kernels.

# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/../system/lib.sh"

debian=$(realpath "$build/lib/kfdkit/kernels/6.12")
release=${debian##*/}
modules=host/usr/lib/modules/$release

# boot_with FOLDER COMPRESSOR... boots with our module compressed in FOLDER of lib/modules/RELEASE,
# and with the image in lib/modules/RELEASE itself.
boot_with() {
  local ours=$build/lib/kfdkit/modules/$release/kfdkit_amdgpu.ko needed file prefix
  mkdir -p "$modules/$1"
  ln -s usr/lib host/lib
  cp "$debian/boot/vmlinuz-$release" "$modules/vmlinuz"
  cp "$debian/lib/modules/$release"/modules.{builtin,builtin.modinfo,order} "$modules"
  IFS=, read -ra needed <<<"$(modinfo -F depends "$ours")"
  for file in $(modprobe -C /dev/null -d "$debian" -S "$release" --show-depends -a "${needed[@]}" \
    virtio_pci virtio_console fuse overlay | awk '$1 == "insmod" { print $2 }' | sort -u); do
    cp "$file" "$modules"
  done
  cp "$ours" "$modules/$1"
  "${@:2}" "$modules/$1/kfdkit_amdgpu.ko"
  depmod --basedir host "$release"

  DESTDIR=$PWD/stage cmake --install "$build" >/dev/null
  prefix=$(dirname "$(find stage -path '*/bin/kfdctl')")
  expect_status 0 env XDG_CACHE_HOME="$PWD/cache" "$prefix/kfdctl" run --accel tcg --cpus 1 \
    --memory 1024 --timeout 600 --kernel "$modules/vmlinuz" -- rocminfo
  expect_match out gfx90a
  test ! -e cache
}

test_fedora_with_xz_in_extra() {
  boot_with extra xz
}

test_arch_with_zstd_in_updates() {
  boot_with updates/dkms zstd -q --rm
}

tap_main
