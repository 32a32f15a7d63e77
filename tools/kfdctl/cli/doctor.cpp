// SPDX-License-Identifier: MIT
#include <memory>

#include "tools/kfdctl/base/failure.h"
#include "tools/kfdctl/cli/subcommands.h"
#include "tools/kfdctl/doctor/command.h"

namespace kfdctl {

void add_doctor_subcommand(CLI::App& app) {
  const auto options = std::make_shared<DoctorOptions>();
  // The --sysroot of the doctor may also be an archive.
  CLI::App* doctor = add_inspector(app, *options, "doctor", "Find out why ROCm does not see a GPU",
                                   CLI::ExistingPath);
  doctor->footer("Exit status: 0 all is well, 1 there is a problem, 2 cannot tell, 125 an error.");
  CLI::Option* collect = doctor
                             ->add_option("--collect", options->collect,
                                          "Write an archive of all that is read, for a bug report")
                             ->type_name("FILE");
  for (const auto& [name, description] :
       {std::pair{"FILE", "The output of lspci or dmesg, or such an archive; - is stdin"},
        std::pair{"--lspci", "Judge the output of 'sudo lspci -xxx'; the same as FILE"},
        std::pair{"--dmesg", "Explain a kernel log; the same as FILE"}}) {
    const auto append = [options](const Strings& files) {
      options->files.insert(options->files.end(), files.begin(), files.end());
    };
    doctor->add_option_function<Strings>(name, append, description)
        ->type_name("FILE")
        ->excludes("--sysroot", "--collect");
  }
  doctor->callback([options, collect] {
    if (*collect && options->collect.empty())
      fail("--collect needs the name of a file");
    if (const int status = run_doctor(*options))
      throw CLI::RuntimeError(status);
  });
}

}  // namespace kfdctl
