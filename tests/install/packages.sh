#!/bin/bash
# SPDX-License-Identifier: MIT
# Installs the packages of deb.sh into a Debian 12: first in a chroot, where nothing is loaded or
# started, and then with systemd in a guest that boots from it. Needs root.

# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/../system/lib.sh"

scripts=$here/../../scripts
root=${2:?usage: $0 BUILD CACHE}/debian12
in_root=("$scripts/in-root" "$root")

prepare() {
  "$scripts/make-root" "$root" bookworm "$here/debian12.txt"
  local version
  for version in old new; do
    rm -rf "$root/opt/$version"
    install -Dt "$root/opt/$version" "$build/install/$version"/*.deb
  done
  cp "$here/booted.sh" "$here/../tap.sh" "$build"/tests/{erring_client,workloads/vector_add} "$root/opt"
  ln -sf ../../bin/ccache "$root/usr/local/bin/gcc-12"
  ln -sf ../../bin/ccache "$root/usr/local/bin/x86_64-linux-gnu-gcc-12"
  printf '%s\n' 'cache_dir = /var/cache/ccache' 'sloppiness = include_file_ctime' \
    >"$root/etc/ccache.conf"
}

# Runs a command in the chroot with the host's files unmounted, so that it cannot use the checkout.
without_source() {
  # shellcheck disable=SC2016 # the inner shell expands this
  "${in_root[@]}" sh -c 'cd /tmp && umount -l /mnt && exec "$@"' - "$@"
}

run_a_guest_from_the_packages() {
  local guest
  without_source sh -c 'dpkg -i /opt/old/kfdkit_* /opt/old/kfdkit-fast-guest_* /opt/old/lib*'
  for guest in uml 'tcg --kernel 6.1' 'tcg --kernel 6.12'; do
    [[ $guest != *6.1 ]] || without_source sh -c 'dpkg -i /opt/old/kfdkit-dkms_*'
    # shellcheck disable=SC2086 # it has several words
    expect_status 0 without_source setpriv --reuid nobody --regid nogroup --clear-groups \
      kfdctl run --accel $guest --cpus 1 --timeout 600 -- rocminfo
    expect_match out gfx90a
    expect_equal "$(<err)" ''
  done
}

purge() {
  without_source dpkg --purge kfdkit kfdkit-{dkms,fast-guest} libhsakmt-kfdkit{1,-dev}
  expect_equal "$(find "$root" -mindepth 1 -path "$root/opt" -prune -o -name '*kfdkit*' -print)" ''
}

# The guest's cases come out on its second serial port, and its console goes to install.log.
boot() {
  local release image=$build/install.img
  release=$(cd "$root/lib/modules" && echo 6.12*)
  # This initramfs cannot load compressed modules.
  find "$root/lib/modules/$release"/kernel/{arch,crypto,lib,fs,drivers/{block,virtio}} \
    -name '*.xz' -exec unxz {} + && "${in_root[@]}" depmod "$release" &&
    "${in_root[@]}" mktirfs -o /boot/test.img -M no -m no \
      --include-modules=virtio_pci,virtio_blk,crc32c_generic,ext4 "$release" &&
    mke2fs -qF -t ext4 -d "$root" "$image" 5G >/dev/null || return
  timeout 3600 qemu-system-x86_64 -nodefaults -display none -no-reboot -machine q35 -m 3G \
    -accel tcg -cpu max,la57=off,erms=off -serial "file:$build/install.log" -serial stdio \
    -drive "file=$image,format=raw,if=virtio,cache=unsafe" \
    -kernel "$root/boot/vmlinuz-$release" -initrd "$root/boot/test.img" \
    -append "root=/dev/vda rw console=ttyS0 panic=-1 mitigations=off no_timer_check
             systemd.run=/opt/booted.sh systemd.wants=multi-user.target
             systemd.run_success_action=poweroff-force
             systemd.run_failure_action=poweroff-force" </dev/null |
    sed -u 's/\r//' | tee "$build/install.tap"
  rm "$image"
  grep -q '^1[.][.]' "$build/install.tap" && ! grep -q '^not ok' "$build/install.tap"
}

tap_case 'the system is made' prepare
tap_case 'an ordinary user runs a guest from them' run_a_guest_from_the_packages
tap_case 'purging leaves nothing' purge
tap_finish && boot
