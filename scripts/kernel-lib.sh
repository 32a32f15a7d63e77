# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Shared by the scripts that build a guest's kernel.
#
# A kernel lives in a folder of the cache that is named after all that goes into it, so a change
# gives a new one and checkouts can share the cache. The folder has source/ and build/, and once
# the kernel is complete also the file `release`. An interrupted build goes on where it stopped.

# shellcheck source=scripts/debian-lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/debian-lib.sh"

cache_home=${XDG_CACHE_HOME:-~/.cache}
kernel_cache=$(realpath -m "${KERNEL_CACHE:-$cache_home/kfdkit}")

# kernel_folder NAME INPUT... prints the folder for a kernel. The INPUTs are under guest/.
kernel_folder() {
  local name=$1 key
  shift
  key=$(
    cd "$source_dir/guest"
    {
      gcc -dumpfullversion 2>&1 || true
      find "$@" -type f -print0 | LC_ALL=C sort -z | xargs -0 sha256sum
    } | sha256sum
  )
  echo "$kernel_cache/$name/${key:0:16}"
}

# unpack_linux PACKAGE FOLDER unpacks the tree in a linux-source package, without the largest
# parts that no guest uses.
unpack_linux() {
  step "Unpacking Linux $(dpkg-deb --field "$1" Version)"
  mkdir "$2"
  dpkg-deb --fsys-tarfile "$1" | tar -xO --wildcards './usr/src/linux-source-*.tar.xz' | xz -dT0 |
    tar -x -C "$2" --strip-components=1 --no-same-owner \
      --exclude='*/drivers/gpu/drm/amd/include' --exclude='*/arch/*/boot/dts'
}

# kbuild FOLDER ARGUMENT... runs Linux's make. The kernel names neither the builder nor the machine.
kbuild() {
  env -u MAKEFLAGS LOCALVERSION= KBUILD_BUILD_USER=kfdkit KBUILD_BUILD_HOST=kfdkit \
    make --no-print-directory -C "$1/source" O="$1/build" "${@:2}"
}

# configure_kernel FOLDER FRAGMENT... turns on only what the files in guest/config ask for.
configure_kernel() {
  local folder=$1 dropped
  shift
  (cd "$source_dir/guest/config" && cat "$@") >"$folder/wanted.config"
  kbuild "$folder" -s KCONFIG_ALLCONFIG="$folder/wanted.config" allnoconfig
  # Kconfig drops an option without a word if what it depends on is missing.
  if dropped=$(grep '^CONFIG_' "$folder/wanted.config" | grep -vxFf "$folder/build/.config"); then
    die "these options did not take effect: ${dropped//$'\n'/ }"
  fi
}

# compile_kernel FOLDER FILES TARGET... shows its progress towards about FILES object files.
compile_kernel() {
  local folder=$1 files=$2 count line
  shift 2
  count=$(find "$folder/build" -name '*.o' | wc -l)
  kbuild "$folder" -j"${JOBS:-$(nproc)}" "$@" | while read -r line; do
    if [[ $line == CC\ * ]] && ((++count % 100 == 0)); then
      echo "    $count of about $files files" >&2
    fi
  done || die "the kernel did not build. To start again from today's source, remove $folder"
}

# finish_kernel FOLDER keeps only what is needed to boot it, and to build modules and lint against it.
finish_kernel() {
  cp "$1/build/include/config/kernel.release" "$1/release.new"
  mv "$1/release.new" "$1/release"
  find "$1/source" -mindepth 1 -maxdepth 1 -type d \
    ! -name arch ! -name include ! -name mm ! -name scripts ! -name tools -exec rm -r {} +
  find "$1/source/arch" -mindepth 1 -maxdepth 1 -type d ! -name um ! -name x86 -exec rm -r {} +
  find "$1/source/tools" -mindepth 1 -maxdepth 1 ! -name include ! -name objtool -exec rm -r {} +
  find "$1/build" \( -name '*.[oa]' -o -name '.*.o.cmd' -o -name '.tmp_*' \) -type f -delete
}
