// SPDX-License-Identifier: MIT
// The archive that `kfdctl doctor --collect` writes; docs/doctor.md gives its format.
#pragma once

#include <string>

#include "tools/kfdctl/doctor/machine/machine.h"

namespace kfdctl {

constexpr const char* kManifestFile = "kfdkit-doctor.json";

// The files of the archive, without anything that tells whose machine it is.
FileSet pack_machine(Machine machine);
// Throws if the files are not those of such an archive. `name` is for the error message.
Machine unpack_machine(FileSet files, const std::string& name);

}  // namespace kfdctl
