# SPDX-License-Identifier: MIT
# `make rpm` builds this. It uses no macro of a distribution, and names what it needs by file or by
# pkg-config module where it can. The fast guest is left out, because building it needs apt.

# Our thunk is in a private folder. RPM must neither offer it as the system's thunk, nor make our
# programs depend on the system's.
%global __provides_exclude ^(lib(hsakmt|dtif|kfdkit-thunk-check)[.]so.*|pkgconfig[(]libhsakmt[)].*|cmake[(]hsakmt[)].*)$
%global __requires_exclude ^lib(hsakmt|dtif)[.]so.*$

Name:           kfdkit
Version:        0.2.0
Release:        1%{?dist}
Summary:        Virtual AMD GPUs for ROCm: engine and tools
# LICENSE names the sources of data: AMD's libhsakmt, pci.ids, libdrm, Linux and LLVM.
License:        MIT AND GPL-2.0-only
Source0:        kfdkit-%{version}.tar.gz
ExclusiveArch:  x86_64

BuildRequires:  clang
BuildRequires:  cmake >= 3.25
BuildRequires:  gcc-c++ >= 12
BuildRequires:  lld
BuildRequires:  make
BuildRequires:  cmake(hsa-runtime64)
BuildRequires:  pkgconfig(CLI11)
BuildRequires:  pkgconfig(fmt) >= 9
BuildRequires:  pkgconfig(fuse3) >= 3.14
BuildRequires:  pkgconfig(gmock)
BuildRequires:  pkgconfig(gtest)
BuildRequires:  pkgconfig(libarchive)
BuildRequires:  pkgconfig(libcap)
BuildRequires:  pkgconfig(libdrm_amdgpu)
BuildRequires:  pkgconfig(libelf)
BuildRequires:  pkgconfig(libkmod)
BuildRequires:  pkgconfig(libpci)
BuildRequires:  pkgconfig(libseccomp)
BuildRequires:  pkgconfig(nlohmann_json)
BuildRequires:  pkgconfig(numa)
BuildRequires:  pkgconfig(slirp)
%if 0%{?suse_version}
BuildRequires:  glibc-devel-static
%else
BuildRequires:  glibc-static
BuildRequires:  libstdc++-static
%endif

Requires:       kmod
Requires:       libhsakmt-kfdkit = %{version}-%{release}
Conflicts:      kfdkit-dkms < %{version}-%{release}
Conflicts:      systemd < 249
Recommends:     /usr/bin/qemu-system-x86_64
Recommends:     xz
Recommends:     zstd
Suggests:       kfdkit-dkms

%description
Unmodified ROCr, HIP and OpenCL programs run on these GPUs, on any x86-64
machine. This package has their engine, kfdctl and the kfdtest suite.
Nothing is loaded or started until that is asked for.

%package dkms
Summary:        Virtual AMD GPUs for ROCm: kernel module
BuildArch:      noarch
Requires:       dkms >= 2.8
Requires(preun): dkms

%description dkms
The source of kfdkit_amdgpu, which implements AMD's KFD interface on virtual
GPUs. It never binds to a real card, and does not replace amdgpu.

%package -n libhsakmt-kfdkit
Summary:        The thunk of kfdkit for AMD's KFD interface
License:        MIT

%description -n libhsakmt-kfdkit
A drop-in libhsakmt.so.1, and a libdtif.so for ROCm 7. They are installed
beside the system's thunk, and serve only programs that ask for them.

%package -n libhsakmt-kfdkit-devel
Summary:        The thunk of kfdkit for AMD's KFD interface: development files
License:        MIT
Requires:       libhsakmt-kfdkit = %{version}-%{release}
Recommends:     pkgconfig(libdrm_amdgpu)
Recommends:     pkgconfig(numa)

%description -n libhsakmt-kfdkit-devel
Headers, the static library for building ROCr 6.3 or later, and the files by
which CMake (hsakmt-kfdkit) and pkg-config (libhsakmt-kfdkit) find the thunk.
They do not displace the system's.

%prep
%setup -q

# This is no unity build, so it also shows that each source file compiles by itself.
%build
CXXFLAGS="${CXXFLAGS:-%{optflags}}" cmake -B objects -DCMAKE_BUILD_TYPE=None -DBUILD_TESTING=OFF \
  -DCMAKE_INSTALL_PREFIX=%{_prefix} -DCMAKE_INSTALL_LIBDIR=%{_lib} \
  -DCMAKE_POSITION_INDEPENDENT_CODE=ON
cmake --build objects %{?_smp_mflags}

%install
DESTDIR=%{buildroot} cmake --install objects

# Installing starts nothing, and an upgrade does not take the GPUs away from running programs.
%post
if [ -d /run/systemd/system ]; then
  systemctl daemon-reload || :
  if [ "$1" -gt 1 ] && [ -d /sys/module/kfdkit_amdgpu ]; then
    echo "kfdkit: the old module and engine keep running until 'systemctl restart kfdkit'" >&2
  fi
fi

# Without the engine, programs would wait forever for the loaded module's GPUs. So while the module
# is in use, the removal fails and names the processes.
%preun
if [ "$1" -eq 0 ]; then
  if [ -d /run/systemd/system ]; then
    systemctl stop kfdkit.service || :
    kfdctl gpu unload || exit 1
    systemctl stop kfd-engined.service || :
  fi
  systemctl --no-reload disable kfdkit.service 2>/dev/null || :
fi

%postun
if [ -d /run/systemd/system ]; then
  systemctl daemon-reload || :
fi

# An upgrade runs the old package's preun after the new one's post, but before its posttrans.
%preun dkms
dkms remove kfdkit/%{version} --all || :

# Builds for the running and the newest kernel. DKMS's own hook builds for kernels installed later.
%posttrans dkms
dkms add kfdkit/%{version} || :
for release in $({ uname -r; ls /lib/modules | sort -V | tail -n 1; } | sort -u); do
  if [ ! -d "/lib/modules/$release/build" ]; then
    echo "kfdkit: Linux $release has no headers, so the module is not built for it" >&2
  elif ! dkms install kfdkit/%{version} -k "$release"; then
    echo "kfdkit: the module is not built for Linux $release, for the reason above" >&2
  fi
done

%files
%license LICENSE LICENSES
%dir %{_sysconfdir}/kfdkit
%config(noreplace) %{_sysconfdir}/kfdkit/gpus.conf
%{_bindir}/kfd-engined
%{_bindir}/kfdctl
%{_bindir}/kfdtest
%{_prefix}/lib/kfdkit/guest-init
%{_prefix}/lib/systemd/system/*.service
%{_prefix}/lib/udev/rules.d/*.rules
%{_datadir}/bash-completion/completions/kfdctl
%{_datadir}/kfdkit
%{_mandir}/man*/kfd*
%doc %{_datadir}/doc/kfdkit

%files dkms
%license LICENSE LICENSES
%{_prefix}/src/kfdkit-%{version}

%files -n libhsakmt-kfdkit
%license LICENSE LICENSES/MIT.txt LICENSES/MIT-AMD.txt
%dir %{_libdir}/kfdkit
%{_libdir}/kfdkit/libdtif.so
%{_libdir}/kfdkit/libhsakmt.so.*
%{_libdir}/kfdkit/libkfdkit-thunk-check.so
%dir %{_prefix}/lib/kfdkit
%{_prefix}/lib/kfdkit/libdtif.so
%{_prefix}/lib/kfdkit/libhsakmt.so.1

%files -n libhsakmt-kfdkit-devel
%{_includedir}/kfdkit
%{_libdir}/cmake/hsakmt-kfdkit
%{_libdir}/kfdkit/cmake
%{_libdir}/kfdkit/libhsakmt.a
%{_libdir}/kfdkit/libhsakmt.so
%{_libdir}/kfdkit/pkgconfig
%{_libdir}/pkgconfig/libhsakmt-kfdkit.pc
