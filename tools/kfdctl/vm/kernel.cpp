// SPDX-License-Identifier: MIT
#include "tools/kfdctl/vm/kernel.h"

#include <fcntl.h>
#include <libkmod.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <fstream>
#include <sstream>

#include "tools/kfdctl/base/failure.h"
#include "tools/kfdctl/base/process.h"

namespace kfdctl {
namespace {

using Context = std::unique_ptr<kmod_ctx, kmod_ctx* (*)(kmod_ctx*)>;
using Module = std::unique_ptr<kmod_module, kmod_module* (*)(kmod_module*)>;

// Finds the ROOT of an image in ROOT/boot or ROOT/lib/modules/RELEASE. An image anywhere else uses
// the host's modules.
fs::path root_of_image(const fs::path& folder, const std::string& release) {
  for (const fs::path& root :
       {folder.parent_path(), folder.parent_path().parent_path().parent_path()}) {
    if (fs::exists(root / "lib/modules" / release))
      return root;
  }
  return "/";
}

// Prefers the uncompressed kernel that scripts/fetch-kernel leaves beside the image.
GuestKernel from_image(const fs::path& image) {
  require_readable_image(image);
  const std::string release = read_image_release(image);
  const fs::path folder = fs::canonical(image).parent_path();
  const fs::path uncompressed = folder / ("vmlinux-" + release);
  return {release, fs::exists(uncompressed) ? uncompressed : fs::canonical(image),
          root_of_image(folder, release)};
}

GuestKernel from_folder(const fs::path& folder) {
  if (const fs::path image = folder / "arch/x86/boot/bzImage"; fs::exists(image))
    return {read_image_release(image), image, folder};
  if (const fs::path image = folder / "boot" / ("vmlinuz-" + folder.filename().native());
      fs::exists(image))
    return from_image(image);
  fail("{} has no arch/x86/boot/bzImage; run 'make bzImage modules' there", folder.native());
}

std::string module_name(const fs::path& file) {
  std::string name = file.filename();
  name.erase(std::min(name.find('.'), name.size()));
  std::replace(name.begin(), name.end(), '-', '_');
  return name;
}

std::string module_field(kmod_module* module, std::string_view key) {
  kmod_list* fields = nullptr;
  if (kmod_module_get_info(module, &fields) < 0)
    fail("{} is not a kernel module", kmod_module_get_path(module));
  const std::unique_ptr<kmod_list, void (*)(kmod_list*)> owner(fields, kmod_module_info_free_list);
  kmod_list* field = nullptr;
  kmod_list_foreach(field, fields) {
    if (key == kmod_module_info_get_key(field))
      return kmod_module_info_get_value(field);
  }
  return "";
}

Context make_context(const fs::path& modules_folder) {
  const std::array<const char*, 1> no_configuration{};
  Context context(kmod_new(modules_folder.c_str(), no_configuration.data()), kmod_unref);
  if (!context)
    fail("cannot read the modules in {}", modules_folder.native());
  kmod_set_log_priority(context.get(), 0);
  return context;
}

Module open_module(const Context& context, const fs::path& file) {
  kmod_module* found = nullptr;
  if (const int error = kmod_module_new_from_path(context.get(), file.c_str(), &found); error < 0)
    fail("{}: {}", file.native(), std::strerror(-error));
  return {found, kmod_module_unref};
}

std::optional<fs::path> look_up_module(const Context& context, const std::string& name) {
  kmod_module* found = nullptr;
  if (kmod_module_new_from_name(context.get(), name.c_str(), &found) < 0)
    return std::nullopt;
  const Module module(found, kmod_module_unref);
  const char* file = kmod_module_get_path(found);
  return file ? std::optional<fs::path>(file) : std::nullopt;
}

std::string release_of(const Module& module) {
  const std::string magic = module_field(module.get(), "vermagic");
  return magic.substr(0, magic.find(' '));
}

}  // namespace

GuestKernel GuestKernel::at(const fs::path& path) {
  return fs::is_directory(path) ? from_folder(fs::canonical(path)) : from_image(path);
}

bool is_readable(const fs::path& file) {
  return faccessat(AT_FDCWD, file.c_str(), R_OK, AT_EACCESS) == 0;
}

void require_readable_image(const fs::path& image) {
  if (!is_readable(image))
    fail("you may not read the kernel {0}; run 'sudo chmod a+r {0}', or give --kernel a copy of it",
         image.native());
}

// The offsets are those of Linux's x86 boot protocol.
std::string read_image_release(const fs::path& image) {
  constexpr size_t kSetup = 0x200;
  constexpr size_t kMagic = 0x202;
  constexpr size_t kVersionPointer = 0x20e;
  const std::string bytes = read_file(image);
  if (bytes.size() > kVersionPointer + 1 && bytes.compare(kMagic, 4, "HdrS") == 0) {
    uint16_t offset = 0;
    std::memcpy(&offset, &bytes[kVersionPointer], sizeof(offset));
    const size_t start = kSetup + offset;
    if (const size_t end = bytes.find(' ', start); offset != 0 && end != std::string::npos)
      return bytes.substr(start, end - start);
  }
  fail("{} is not an x86 kernel image; give --kernel a bzImage or a built tree", image.native());
}

std::string read_module_release(const fs::path& file) {
  return release_of(open_module(make_context("/"), file));
}

// RHEL links a module into the folders of other kernel releases too, so check the module's release.
std::optional<fs::path> find_installed_module(const GuestKernel& kernel, const std::string& name) {
  std::optional<fs::path> file = look_up_module(make_context(kernel.modules_folder()), name);
  if (file && fs::exists(*file) && read_module_release(*file) == kernel.release)
    return file;
  return std::nullopt;
}

ModuleList::ModuleList(const GuestKernel& kernel)
    : context_(make_context(kernel.modules_folder())), release_(kernel.release) {
  for (const fs::path& folder : {kernel.modules_folder(), kernel.root}) {
    std::ifstream built_in(folder / "modules.builtin");
    for (std::string file; std::getline(built_in, file);)
      present_.insert(module_name(file));
  }
}

bool ModuleList::add(const std::string& name) {
  if (present_.contains(module_name(name)))
    return true;
  const std::optional<fs::path> file = look_up_module(context_, name);
  if (!file)
    return false;
  present_.insert(module_name(name));
  add_dependencies_of(*file);
  files_.push_back(*file);
  return true;
}

void ModuleList::add_dependencies_of(const fs::path& file) {
  const Module module = open_module(context_, file);
  if (const std::string release = release_of(module); release != release_)
    fail("{} was built for Linux {}; build it for {}", file.native(), release, release_);
  std::istringstream names(module_field(module.get(), "depends"));
  for (std::string name; std::getline(names, name, ',');) {
    if (!add(name))
      fail("{} needs the module {}; install the modules of Linux {}", file.native(), name,
           release_);
  }
}

}  // namespace kfdctl
