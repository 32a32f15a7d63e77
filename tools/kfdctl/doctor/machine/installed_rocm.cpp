// SPDX-License-Identifier: MIT
#include "tools/kfdctl/doctor/machine/installed_rocm.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <deque>

#include "tools/kfdctl/base/text.h"
#include "tools/kfdctl/gpu/offload_bundle.h"

namespace kfdctl {
namespace {

// rocFFT and MIOpen are missing because they compile their kernels when they run.
struct KnownLibrary {
  const char* name;
  const char* file;
  // rocBLAS and hipBLASLt keep their kernels in a folder that is named like them, or in the one
  // that a variable names, with some files for each target.
  const char* folder_variable;
};
constexpr KnownLibrary kKnownLibraries[] = {
    {"rocBLAS", "rocblas", "ROCBLAS_TENSILE_LIBPATH"},
    {"hipBLASLt", "hipblaslt", "HIPBLASLT_TENSILE_LIBPATH"},
    {"rocSOLVER", "rocsolver", nullptr},
    {"rocSPARSE", "rocsparse", nullptr},
    {"rocRAND", "rocrand", nullptr},
    {"RCCL", "rccl", nullptr},
    {"PyTorch", "torch_hip", nullptr},
};

// Resolves symbolic links as if `root` were "/". The absolute links of a copied machine would
// otherwise lead to this machine's ROCm. Nothing if there is no such file.
std::optional<fs::path> resolve_within(const fs::path& root, const fs::path& path) {
  constexpr int kMostLinks = 40;  // as in Linux
  const fs::path below = path.lexically_relative(root);
  std::deque<fs::path> parts(below.begin(), below.end());
  fs::path real = root;
  for (int links = 0; !parts.empty() && links <= kMostLinks;) {
    const fs::path part = parts.front();
    parts.pop_front();
    std::error_code no_link;
    if (part == "/" || part == "..") {
      real = part == "/" || real == root ? root : real.parent_path();
    } else if (const fs::path target = fs::read_symlink(real / part, no_link); !no_link) {
      parts.insert(parts.begin(), target.begin(), target.end());
      ++links;
    } else if (!part.empty() && part != ".") {
      real /= part;
    }
  }
  std::error_code missing;
  return parts.empty() && fs::exists(real, missing) ? std::optional(real) : std::nullopt;
}

// Collects the targets in file names such as TensileLibrary_lazy_gfx1030.dat or
// Kernels.so-000-gfx90a-xnack+.hsaco. A target that has only "fallback" files cannot be loaded.
void add_tensile_targets(const fs::path& folder, unsigned depth, std::set<std::string>& targets) {
  for (const fs::path& entry : entries_of(folder)) {
    const std::string name = entry.filename();
    if (const auto target = text_after(name, "gfx"); target && entry.has_extension()) {
      if (!contains(name, "fallback"))
        targets.insert(fmt::format("gfx{}", target->substr(0, target->find_first_of(".-_"))));
    } else if (depth > 0) {
      add_tensile_targets(entry, depth - 1, targets);
    }
  }
}

class Finder {
 public:
  Finder(const fs::path& root, const Environment* environment, const RuntimeProbe& probe)
      : root_(fs::canonical(root)), environment_(environment) {
    std::vector<fs::path> folders = rocm_folders(root_, environment);
    // After LD_LIBRARY_PATH, the libraries beside the HIP that was loaded are the likeliest.
    if (!probe.hip_file.empty()) {
      const auto installed = folders.begin() + library_path(environment).size();
      folders.insert(installed, fs::path(probe.hip_file).parent_path());
    }
    for (const fs::path& folder : folders) {
      if (const auto real = resolve_within(root_, folder))
        folders_.emplace_back(*real, entries_of(*real));
    }
  }

  // The real file, whose name has the whole version.
  std::optional<fs::path> find_library(std::string_view name) const {
    const std::string start = fmt::format("lib{}.so", name);
    for (const auto& [folder, files] : folders_) {
      for (auto file = files.rbegin(); file != files.rend(); ++file) {
        if (!file->filename().native().starts_with(start))
          continue;
        if (const auto real = resolve_within(root_, *file))
          return real;
      }
    }
    return std::nullopt;
  }

  std::optional<GpuLibrary> find_code(const KnownLibrary& known) const {
    if (!known.folder_variable) {
      const std::optional<fs::path> file = find_library(known.file);
      if (!file)
        return std::nullopt;
      return GpuLibrary{known.name, on_its_machine(*file), read_offload_targets(*file)};
    }
    std::vector<fs::path> candidates;
    if (const auto named = environment_ ? environment_->get(known.folder_variable) : std::nullopt)
      candidates.emplace_back(*named);
    for (const auto& [folder, files] : folders_)
      candidates.push_back(folder / known.file);
    for (const fs::path& candidate : candidates) {
      constexpr unsigned kDepth = 3;  // VERSION/library/TARGET
      GpuLibrary library{known.name, "", {}};
      if (const auto folder = resolve_within(root_, candidate)) {
        library.path = on_its_machine(*folder);
        add_tensile_targets(*folder, kDepth, library.targets);
      }
      if (!library.targets.empty())
        return library;
    }
    return std::nullopt;
  }

  std::string on_its_machine(const fs::path& path) const {
    return fs::path("/") / path.lexically_relative(root_);
  }

  std::string release_beside(const std::string& library) const {
    const fs::path prefix = (root_ / fs::path(library).relative_path()).parent_path().parent_path();
    const auto file = resolve_within(root_, prefix / ".info/version");
    const std::string text = file ? read_small_file(*file) : "";
    return text.substr(0, text.find_first_not_of("0123456789."));
  }

 private:
  fs::path root_;
  const Environment* environment_;
  std::vector<std::pair<fs::path, std::vector<fs::path>>> folders_;  // each with its entries
};

}  // namespace

std::vector<fs::path> library_path(const Environment* environment) {
  std::vector<fs::path> folders;
  const std::string list = environment ? environment->get("LD_LIBRARY_PATH").value_or("") : "";
  for (std::string_view rest = list; !rest.empty();) {
    if (const fs::path folder = take_until(rest, ':'); folder.is_absolute())
      folders.push_back(folder);
  }
  return folders;
}

std::vector<fs::path> rocm_folders(const fs::path& root, const Environment* environment) {
  std::vector<fs::path> folders = library_path(environment);
  if (const auto prefix = environment ? environment->get("ROCM_PATH") : std::nullopt)
    folders.push_back(fs::absolute(*prefix + "/lib"));
  folders.push_back(root / "opt/rocm/lib");
  folders.push_back(root / "opt/rocm/core/lib");
  // Several releases may be installed side by side. The latest comes first.
  const auto add_each = [&folders](const fs::path& parent, std::string_view part,
                                   const char* below) {
    std::vector<fs::path> entries = entries_of(parent);
    std::ranges::sort(entries, [](const fs::path& a, const fs::path& b) {
      return strverscmp(a.c_str(), b.c_str()) < 0;
    });
    for (auto entry = entries.rbegin(); entry != entries.rend(); ++entry) {
      if (contains(entry->filename().native(), part))
        folders.push_back(*entry / below);
    }
  };
  add_each(root / "opt/rocm", "core-", "lib");
  add_each(root / "opt", "rocm-", "lib");
  add_each(root / "usr/lib", "-linux-gnu", "");
  for (const char* folder : {"usr/local/lib", "usr/lib64", "usr/lib"})
    folders.push_back(root / folder);
  return folders;
}

InstalledRocm find_installed_rocm(const fs::path& root, const Environment* environment,
                                  const RuntimeProbe& probe) {
  const Finder finder(root, environment, probe);
  const auto find = [&](std::string_view name, const std::string& loaded) {
    const std::optional<fs::path> file = probe.asked ? std::nullopt : finder.find_library(name);
    return file ? finder.on_its_machine(*file) : loaded;
  };
  InstalledRocm rocm;
  rocm.runtime_file = find("hsa-runtime64", probe.runtime_file);
  rocm.hip_file = find("amdhip64", probe.hip_file);
  if (!rocm.runtime_file.empty())
    rocm.release = finder.release_beside(rocm.runtime_file);
  for (const KnownLibrary& known : kKnownLibraries) {
    if (std::optional<GpuLibrary> library = finder.find_code(known))
      rocm.libraries.push_back(std::move(*library));
  }
  return rocm;
}

}  // namespace kfdctl
