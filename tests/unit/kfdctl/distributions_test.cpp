// SPDX-License-Identifier: MIT
// Which kernel and module a guest gets on each distribution. A folder stands in for the host's
// root. Its images and modules hold only their release, and the real depmod indexes them.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tools/kfdctl/base/process.h"
#include "tools/kfdctl/vm/provide.h"

namespace kfdctl {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

class Host : public testing::Test {
 public:
  Host() {
    umask(022);
    fs::permissions(root, fs::perms(0755));
    setenv("XDG_CACHE_HOME", (root / "cache").c_str(), 1);
    unsetenv("DEBIAN_MIRROR");
    fs::create_directories(root / "usr/lib/modules");
    fs::create_directory_symlink("usr/lib", root / "lib");
    put("etc/os-release", "ID=other\nID_LIKE=debian\n");
    put("usr/share/kfdkit/scripts/fetch-kernel", "#!/bin/sh\necho \"asked for $1\"; exit 1\n",
        0755);
  }
  ~Host() override { fs::remove_all(root); }

 protected:
  fs::path put(const fs::path& name, const std::string& contents, mode_t mode = 0644) const {
    fs::create_directories((root / name).parent_path());
    write_file(root / name, contents, mode);
    return root / name;
  }

  // The header is that of Linux's x86 boot protocol.
  fs::path put_image(const fs::path& name, const std::string& release, mode_t mode = 0644) const {
    std::string bytes(0x300, '\0');
    bytes.replace(0x202, 4, "HdrS");
    bytes[0x20f] = 1;  // the text is 0x100 bytes after the boot sector
    fs::create_directories(root / "lib/modules" / release);
    return put(name, bytes + release + " (builder) #1", mode);
  }

  fs::path put_kernel(const std::string& release, mode_t mode = 0644) const {
    return put_image("boot/vmlinuz-" + release, release, mode);
  }

  void put_headers(const std::string& release) const {
    put("lib/modules/" + release + "/build/Makefile", "");
  }

  fs::path put_module(const std::string& release, const std::string& folder,
                      const std::string& compressor = "", const std::string& built_for = "") const {
    const fs::path file = put(fs::path("lib/modules") / release / folder / "kfdkit_amdgpu.ko", "");
    const fs::path source = put(
        "module.c", fmt::format(R"(char info[] __attribute__((section(".modinfo"))) = "{} SMP";)",
                                "vermagic=" + (built_for.empty() ? release : built_for)));
    capture_output({C_COMPILER, "-c", source, "-o", file});
    if (!compressor.empty()) {
      capture_output({compressor, "-q", file});
      fs::remove(file);
    }
    for (const char* list : {"modules.order", "modules.builtin", "modules.builtin.modinfo"})
      put(fs::path("lib/modules") / release / list, "");
    capture_output({"/sbin/depmod", "--basedir", root, release});
    return *fs::directory_iterator(file.parent_path());
  }

  GuestKernel choose(const std::optional<std::string>& given = std::nullopt) const {
    return provide_kernel(given, layout, root);
  }

  void expect_refusal(const std::optional<std::string>& given, const std::string& text) const {
    EXPECT_THAT([&] { choose(given); }, ThrowsMessage<std::runtime_error>(HasSubstr(text)));
  }

  const fs::path root = fs::canonical(mkdtemp((testing::TempDir() + "hostXXXXXX").data()));
  const Layout layout{root / "usr"};
};

// Root may read any file, so the test runs as an ordinary user while this object exists.
class OrdinaryUser {
 public:
  OrdinaryUser() { EXPECT_EQ(seteuid(user_ == 0 ? 65534 : user_), 0); }
  OrdinaryUser(const OrdinaryUser&) = delete;
  OrdinaryUser& operator=(const OrdinaryUser&) = delete;
  ~OrdinaryUser() { EXPECT_EQ(seteuid(user_), 0); }

 private:
  const uid_t user_ = geteuid();
};

struct Distribution {
  const char* name;
  std::string release;
  bool image_among_modules;
  const char* dkms_folder;
  const char* compressor;
};

void PrintTo(const Distribution& distribution, std::ostream* out) { *out << distribution.name; }

class Layouts : public Host, public testing::WithParamInterface<Distribution> {};

TEST_P(Layouts, GiveTheKernelAndTheModuleOfDkms) {
  const Distribution& host = GetParam();
  const fs::path image = host.image_among_modules
                             ? put_image("lib/modules/" + host.release + "/vmlinuz", host.release)
                             : put_kernel(host.release);
  const fs::path module = put_module(host.release, host.dkms_folder, host.compressor);
  const std::string series = host.release.substr(0, host.release.find('.', 2));

  for (const std::optional<std::string>& given :
       std::vector<std::optional<std::string>>{std::nullopt, series, host.release, image}) {
    SCOPED_TRACE(given.value_or("the default"));
    const GuestKernel kernel = choose(given);
    EXPECT_EQ(kernel.release, host.release);
    EXPECT_TRUE(fs::equivalent(kernel.image, image));
    EXPECT_TRUE(fs::equivalent(provide_module(kernel, layout), module));
  }
}

INSTANTIATE_TEST_SUITE_P(
    Imitated, Layouts,
    testing::Values(Distribution{"Debian12", "6.1.0-37-amd64", false, "updates/dkms", ""},
                    Distribution{"Debian13", "6.12.48+deb13-amd64", false, "updates/dkms", "xz"},
                    Distribution{"Ubuntu", "6.8.0-60-generic", false, "updates/dkms", "zstd"},
                    Distribution{"Fedora", "6.14.5-300.fc42.x86_64", true, "extra", "xz"},
                    Distribution{"Rhel", "6.12.0-55.el10.x86_64", false, "extra", "xz"},
                    Distribution{"Suse", "6.4.0-150600.23-default", false, "updates", "zstd"},
                    Distribution{"Arch", "6.15.2-arch1-1", true, "updates/dkms", "zstd"}),
    testing::PrintToStringParamName());

TEST_F(Host, TakesTheNewestKernelThatHasBothAnImageAndTheModule) {
  for (const char* release : {"6.9.1", "6.10.1"}) {
    put_kernel(release);
    put_module(release, "extra");
  }
  put_kernel("6.11.1");
  put_module("6.12.1", "extra");
  EXPECT_EQ(choose().release, "6.10.1");
  EXPECT_EQ(choose("6.9").release, "6.9.1");
  expect_refusal("6.1", "no Linux 6.1 with its headers");
}

TEST_F(Host, PassesOverAModuleThatRhelBorrowsFromAnotherRelease) {
  put_kernel("6.12.0-1");
  put_module("6.12.0-1", "extra");
  put_kernel("6.12.0-2");
  put_module("6.12.0-2", "weak-updates", "", "6.12.0-1");
  EXPECT_EQ(choose().release, "6.12.0-1");
}

TEST_F(Host, KnowsArchsImagesByTheirPackage) {
  put_image("boot/vmlinuz-linux-lts", "6.12.30-1-lts");
  EXPECT_EQ(choose("linux-lts").release, "6.12.30-1-lts");
}

TEST_F(Host, SaysWhatToDoAboutUbuntusUnreadableImage) {
  const fs::path image = put_kernel("6.8.0-60-generic", 0);
  put_module("6.8.0-60-generic", "updates/dkms", "zstd");
  const OrdinaryUser user;
  for (const std::optional<std::string>& given :
       std::vector<std::optional<std::string>>{std::nullopt, "6.8", "6.8.0-60-generic", image})
    expect_refusal(given, "sudo chmod a+r " + image.native());
}

TEST_F(Host, TakesTheReadableOfTwoImages) {
  put_kernel("6.14.5", 0);
  const fs::path readable = put_image("lib/modules/6.14.5/vmlinuz", "6.14.5");
  put_module("6.14.5", "extra");
  const OrdinaryUser user;
  EXPECT_EQ(choose().image, readable);
}

TEST_F(Host, WithoutDebiansMirrorTakesAKernelThatHasHeaders) {
  put_kernel("6.14.5");
  put_kernel("6.15.1");
  expect_refusal(std::nullopt, "no kernel with its headers; install them");
  put_headers("6.14.5");
  EXPECT_EQ(choose().release, "6.14.5");
}

TEST_F(Host, FetchesAKernelOnDebianOrWithItsMirror) {
  put_kernel("6.14.5");
  put_headers("6.14.5");
  setenv("DEBIAN_MIRROR", "file:/mirror", 1);
  expect_refusal(std::nullopt, "asked for 6.12");
  unsetenv("DEBIAN_MIRROR");
  put("etc/os-release", "NAME=\"Debian GNU/Linux\"\nID=debian\n");
  expect_refusal("6.1", "asked for 6.1\n");
}

TEST_F(Host, NamesTheHeadersThatBuildingTheModuleNeeds) {
  put_kernel("6.14.5");
  EXPECT_THAT([&] { provide_module(choose("6.14.5"), layout); },
              ThrowsMessage<std::runtime_error>(HasSubstr("lib/modules/6.14.5/build")));
}

TEST_F(Host, ABuildFolderTakesOnlyItsOwnModule) {
  const Layout build(root / "build");
  put_kernel("6.14.5");
  put_module("6.14.5", "extra");
  EXPECT_THAT([&] { provide_kernel(std::nullopt, build, root); },
              ThrowsMessage<std::runtime_error>(HasSubstr("'make kernels'")));
  const fs::path own = put("build/lib/kfdkit/modules/6.14.5/kfdkit_amdgpu.ko", "");
  EXPECT_EQ(provide_module(provide_kernel(std::nullopt, build, root), build), own);
}

}  // namespace
}  // namespace kfdctl
