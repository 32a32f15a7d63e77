// SPDX-License-Identifier: MIT
// Recognises the doctor's inputs by their contents, and enforces limits on their size.
#include "tools/kfdctl/doctor/command.h"

#include <fcntl.h>

#include <nlohmann/json.hpp>

#include "tools/kfdctl/base/archive.h"
#include "tools/kfdctl/base/failure.h"
#include "tools/kfdctl/base/output.h"
#include "tools/kfdctl/doctor/doctor.h"
#include "tools/kfdctl/doctor/machine/collect.h"
#include "tools/kfdctl/doctor/machine/survey.h"
#include "tools/kfdctl/doctor/print.h"

namespace kfdctl {
namespace {

// `lspci -vvvxxxx` prints about 20 KiB for a device, and a large server has some hundreds.
constexpr size_t kMaxInputMib = 16;
// Each of 64 partitions has a link to every other, and tar takes 1 KiB for the file of each.
constexpr size_t kMaxUnpackedMib = 64;

Input decompress_input(const std::string& name, std::string_view bytes) {
  Input input{name, decompress(bytes, kMaxUnpackedMib << 20, name)};
  if (input.bytes.size() > kMaxUnpackedMib << 20)
    fail("{} is too large: it unpacks to more than {} MiB", name, kMaxUnpackedMib);
  return input;
}

Input read_input(const std::string& file) {
  const std::string name = file == "-" ? "standard input" : file;
  if (file != "-" && fs::is_directory(file))
    fail("{} is a folder; give a copy of a machine to --sysroot", file);
  const UniqueFd input = file == "-" ? duplicate(STDIN_FILENO) : open_file(file, O_RDONLY);
  const std::string bytes = read_all(input.get(), kMaxInputMib << 20);
  if (bytes.size() > kMaxInputMib << 20)
    fail("{} is too large: it has more than {} MiB", name, kMaxInputMib);
  return decompress_input(name, bytes);
}

FileSet files_of(const Input& input) {
  if (!is_archive(input.bytes))
    fail("{} is neither a folder nor an archive of 'kfdctl doctor --collect'", input.name);
  return read_archive(input.bytes, kMaxUnpackedMib << 20, input.name);
}

// Sorts the files that a user has given into pastes, and the archive of a machine.
class InputSorter {
 public:
  // Bug trackers accept few file types, so users wrap their pastes, or our archive, in a zip or a
  // tar.
  void add(Input input, bool may_wrap = true) {
    constexpr size_t kMostWrappedFiles = 16;
    if (!is_archive(input.bytes)) {
      size_ += input.bytes.size();
      if (size_ > kMaxInputMib << 20)
        fail("the input is too large: it has more than {} MiB of text", kMaxInputMib);
      pastes_.push_back(std::move(input));
      return;
    }
    FileSet files = files_of(input);
    if (may_wrap && !files.find(kManifestFile) && files.list("sys").empty() &&
        files.files().size() <= kMostWrappedFiles) {
      for (const auto& [path, bytes] : files.files()) {
        if (!fs::path(path).filename().native().starts_with('.'))  // macOS adds its own
          add(decompress_input(fmt::format("{} in {}", printable(path), input.name), bytes), false);
      }
    } else if (machine_) {
      refuse_company();
    } else {
      machine_ = unpack_machine(std::move(files), input.name);
    }
  }

  Diagnosis examine() {
    if (machine_ && !pastes_.empty())
      refuse_company();
    if (!machine_ && pastes_.empty())
      fail("the archive is empty");
    return machine_ ? examine_machine(*machine_) : examine_pastes(std::move(pastes_));
  }

 private:
  [[noreturn]] static void refuse_company() {
    fail("an archive of 'kfdctl doctor --collect' is a whole machine; give it alone");
  }

  std::vector<Input> pastes_;
  size_t size_ = 0;
  std::optional<Machine> machine_;
};

Machine read_unpacked_archive(const fs::path& folder) {
  FileSet files;
  size_t size = 0;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (!entry.is_regular_file() || entry.is_symlink())
      continue;
    size += entry.file_size();
    if (size > kMaxUnpackedMib << 20)
      fail("{} is too large: it has more than {} MiB", folder.native(), kMaxUnpackedMib);
    files.put(entry.path().lexically_relative(folder), read_file(entry.path()));
  }
  return unpack_machine(std::move(files), folder);
}

Machine read_machine(const fs::path& root) {
  if (!fs::is_directory(root))
    return unpack_machine(files_of(read_input(root)), root);
  const bool is_unpacked = !fs::equivalent(root, "/") && fs::exists(root / kManifestFile);
  return is_unpacked ? read_unpacked_archive(root) : survey_machine(root);
}

Diagnosis examine_files(const Strings& files) {
  InputSorter sorter;
  for (const std::string& file : files)
    sorter.add(read_input(file));
  return sorter.examine();
}

void collect(const DoctorOptions& options) {
  const std::string archive = make_tar_gz(pack_machine(read_machine(options.root)));
  if (options.collect == "-") {
    write_all(STDOUT_FILENO, archive);
    return;
  }
  write_file(options.collect, archive);
  if (options.json)
    print_json({{"archive", options.collect}, {"bytes", archive.size()}});
  else
    fmt::print("Wrote {} ({}). Give it to 'kfdctl doctor' to see what it holds.\n",
               printable(options.collect), format_bytes(archive.size()));
}

}  // namespace

int run_doctor(const DoctorOptions& options) {
  if (!options.collect.empty()) {
    collect(options);
    return 0;
  }
  const Diagnosis diagnosis = options.files.empty() ? examine_machine(read_machine(options.root))
                                                    : examine_files(options.files);
  print_diagnosis(diagnosis, options.json);
  return diagnosis.exit_status;
}

}  // namespace kfdctl
