#!/bin/bash
# SPDX-License-Identifier: MIT
# Usage: dkms-root CACHE bookworm secure_boot.sh
#
# Boots Debian's signed shim, GRUB and Linux in OVMF with Secure Boot on, before and after DKMS's key
# is enrolled, and tries to load the module with several signatures.

# shellcheck source=tests/install/dkms-lib.sh
. "$(dirname "$0")/dkms-lib.sh"

work=$(mktemp -d)
firmware=/usr/share/OVMF

# Puts the module into /modules: as DKMS signed it, unsigned, signed by another key, and altered.
make_modules() {
  local sign=/lib/modules/$1/build/scripts/sign-file
  dkms install "$package" -k "$1" -j "${JOBS:-1}"
  mkdir modules
  cp "$(modinfo -k "$1" -n kfdkit_amdgpu)" modules/signed.ko
  expect_equal "$(modinfo -F signer modules/signed.ko)" 'DKMS module signing key'

  objcopy modules/signed.ko modules/unsigned.ko
  expect_equal "$(modinfo -F signer modules/unsigned.ko)" ''

  openssl req -new -x509 -nodes -subj /CN=other -keyout "$work/other.key" -outform DER -out "$work/other.der"
  "$sign" sha256 "$work"/other.{key,der} modules/unsigned.ko modules/other-key.ko

  LC_ALL=C sed 's/description=./description=?/' modules/signed.ko >modules/altered.ko
}

# The guest prints a line for each module. The good one comes last, since it stays loaded.
make_init() {
  cat >init <<END
#!/bin/busybox sh
/bin/busybox --install -s /bin
mkdir /sys && mount -t sysfs sysfs /sys
$(modprobe -S "$1" --show-depends kfdkit_amdgpu | grep -v kfdkit_amdgpu)
for name in unsigned other-key altered signed; do
  echo "\$name: \$(insmod /modules/\$name.ko gpus=mi210 2>&1 && cat /sys/class/kfd/kfd/topology/nodes/1/name)"
done
poweroff -f
END
  chmod +x init
  awk '$1 == "insmod" { print $2 }' init | xargs cp --parents -t . /bin/busybox
}

prepare() {
  local release esp=$work/esp
  release=$(find_release '6.1.*[0-9]-amd64')
  make_modules "$release"
  make_init "$release"

  mkdir -p "$esp"/EFI/{BOOT,debian}
  find . | cpio -o -H newc >"$esp/initrd"
  cp "/boot/vmlinuz-$release" "$esp/linux"
  cp /usr/lib/shim/shimx64.efi.signed "$esp/EFI/BOOT/BOOTX64.EFI"
  cp /usr/lib/grub/x86_64-efi-signed/grubx64.efi.signed "$esp/EFI/BOOT/grubx64.efi"
  # On a busy host, Linux's check of the timer fails and panics.
  printf '%s\n' 'linux /linux console=ttyS0 panic=-1 mitigations=off no_timer_check' \
    'initrd /initrd' boot >"$esp/EFI/debian/grub.cfg"

  # These variables trust Microsoft's keys, as a PC's do. The second copy also has the Machine
  # Owner Key that `mokutil --import` and shim's menu would enrol; its owner's GUID is shim's.
  cp $firmware/OVMF_VARS_4M.ms.fd "$work/before.fd"
  virt-fw-vars -i "$work/before.fd" -o "$work/after.fd" \
    --add-mok 605dab50-e046-4300-abb6-3dd810dd8b23 /var/lib/dkms/mok.pub
}

# boot NAME boots with the variables NAME.fd, and leaves the console's output in NAME.log.
boot() {
  timeout 900 qemu-system-x86_64 -nodefaults -display none -no-reboot -serial stdio \
    -machine q35,smm=on -accel tcg -m 512M -global cfi.pflash01.secure=on \
    -drive "if=pflash,format=raw,readonly=on,file=$firmware/OVMF_CODE_4M.secboot.fd" \
    -drive "if=pflash,format=raw,file=$work/$1.fd" \
    -drive "if=virtio,format=raw,readonly=on,file=fat:$work/esp" | tr -d '\r' | tee "$work/$1.log"
  expect_match "$work/$1.log" 'secureboot: Secure boot enabled'
}

is_rejected() {
  expect_match "$work/$1.log" "^$2: .*Key was rejected by service"
}

tap_case 'DKMS builds and signs the module' prepare
tap_case 'the guest boots with Secure Boot' boot before
tap_case 'the module is rejected until its key is enrolled' is_rejected before signed
tap_case 'the guest boots with the key enrolled' boot after
tap_case 'an unsigned module is rejected' is_rejected after unsigned
tap_case 'a module signed by another key is rejected' is_rejected after other-key
tap_case 'an altered module is rejected' is_rejected after altered
tap_case 'the signed module loads, and has a GPU' expect_match "$work/after.log" '^signed: aldebaran$'
tap_finish
