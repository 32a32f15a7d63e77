# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Shared by the scripts that build a guest's kernel.
#
# Each kernel has a folder in the cache, named after a hash of its inputs in guest/ and the
# compiler's version. So a changed input gives a new folder, and checkouts can share the cache. The
# folder has source/ and build/, and the file `release` once the kernel is complete. An interrupted
# build resumes.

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

# kbuild FOLDER ARGUMENT... runs Linux's make, with the builder's user and host names kept out of
# the kernel.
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
  # Kconfig silently drops an option whose dependencies are not met.
  if dropped=$(grep '^CONFIG_' "$folder/wanted.config" | grep -vxFf "$folder/build/.config"); then
    die "these options did not take effect: ${dropped//$'\n'/ }"
  fi
}

# compile_kernel FOLDER FILES TARGET... builds the TARGETs and prints progress. FILES is the
# expected number of object files.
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

# finish_kernel FOLDER marks the kernel complete, and deletes all but what is needed to boot it and
# to build and lint modules against it.
finish_kernel() {
  cp "$1/build/include/config/kernel.release" "$1/release.new"
  mv "$1/release.new" "$1/release"
  find "$1/source" -mindepth 1 -maxdepth 1 -type d \
    ! -name arch ! -name include ! -name mm ! -name scripts ! -name tools -exec rm -r {} +
  find "$1/source/arch" -mindepth 1 -maxdepth 1 -type d ! -name um ! -name x86 -exec rm -r {} +
  find "$1/source/tools" -mindepth 1 -maxdepth 1 ! -name include ! -name objtool -exec rm -r {} +
  find "$1/build" \( -name '*.[oa]' -o -name '.*.o.cmd' -o -name '.tmp_*' \) -type f -delete
}
