# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Downloads Debian packages of any release, without root. apt runs with a private state folder, so
# the host's configuration is not changed, and it checks signatures with Debian's keyring.
#
# The mirror is the one that the host's apt uses. On another distribution, DEBIAN_MIRROR names one.

# shellcheck source=scripts/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

# shellcheck disable=SC2034 # used by the scripts that source this file
source_package=linux-source-6.12
debian_keyring=/usr/share/keyrings/debian-archive-keyring.gpg

# host_mirror LABEL prints the address from which the host's apt gets that archive of Debian.
host_mirror() {
  # shellcheck disable=SC2016 # apt expands this
  apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' "Label: $1" | sed -n '1s|/$||p'
}

# suite_with_linux SERIES prints the Debian release to take that kernel from. Debian 12 and 13 both
# have 6.12; the host's own release is preferred, because it has the compiler that the modules need.
suite_with_linux() {
  if [[ $1 != 6.1 ]] && grep -qsx 'VERSION_CODENAME=trixie' /etc/os-release; then
    echo trixie
  else
    echo bookworm
  fi
}

# open_suite SUITE downloads the suite's package lists into $scratch, for the functions below. A
# release, such as bookworm, includes its security updates.
open_suite() {
  local suite=$1 state=$scratch/apt mirror=${DEBIAN_MIRROR:-} security=''
  local own_kernel="use a kernel of this machine: 'kfdctl run --kernel RELEASE'"
  command -v apt-get >/dev/null ||
    die "there is no apt-get to download Debian's Linux with; $own_kernel"
  if [ -z "$mirror" ]; then
    mirror=$(host_mirror Debian)
    security=$(host_mirror Debian-Security)
  fi
  [ -n "$mirror" ] || die "apt knows no Debian mirror. On Debian, run 'apt-get update' as root." \
    "Elsewhere, set DEBIAN_MIRROR to the address of one, or $own_kernel"
  [ -r $debian_keyring ] || die "there is no $debian_keyring; install debian-archive-keyring"

  mkdir -p "$state"/{lists/partial,cache/archives/partial,none}
  : >"$state/status"
  local sources=("$mirror $suite")
  [[ $suite == *-* ]] || sources+=("${security:-${mirror%/}-security} $suite-security")
  printf "deb [arch=amd64 signed-by=$debian_keyring] %s main\n" "${sources[@]}" >"$state/sources.list"
  # The host's configuration still applies, for its proxies, but its hooks must not run.
  cat >"$state/apt.conf" <<END
#clear APT::Update;
Dir::Etc::SourceList "$state/sources.list";
Dir::Etc::SourceParts "$state/none";
Dir::Etc::Preferences "$state/none/preferences";
Dir::Etc::PreferencesParts "$state/none";
Dir::State::Lists "$state/lists";
Dir::State::Status "$state/status";
Dir::Cache "$state/cache";
Dir::Cache::pkgcache "pkgcache.bin";
APT::Default-Release "";
APT::Sandbox::User "$(id -un)";
Acquire::Languages "none";
Acquire::Retries "3";
END
  apt-get -c "$state/apt.conf" -qq --error-on=any update || die "cannot read $suite at $mirror"
}

# dependencies PACKAGE REGEX prints the dependencies of PACKAGE whose names match REGEX.
dependencies() {
  { LC_ALL=C apt-cache -c "$scratch/apt/apt.conf" depends "$1" 2>/dev/null || true; } |
    awk -v want="$2" '/Depends:/ && $2 ~ want { print $2 }'
}

# download_packages PACKAGE... puts them into $scratch.
download_packages() {
  step "Downloading $*"
  (cd "$scratch" && apt-get -c "$scratch/apt/apt.conf" download "$@" >&2) || die "cannot download $*"
}
