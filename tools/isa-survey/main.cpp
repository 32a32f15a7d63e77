// SPDX-License-Identifier: MIT
#include <CLI/CLI.hpp>
#include <cstdio>

#include "tools/isa-survey/instruction_list.h"
#include "tools/isa-survey/survey.h"

int main(int argc, char** argv) try {
  constexpr int kUsageError = 2;

  CLI::App app(
      "Lowers every GPU function in programs, libraries and code objects, without running it, and "
      "names what the shader core refuses. The status is 1 if anything was refused.");
  std::vector<std::string> paths;
  bool print_opcodes = false;
  bool print_list = false;
  CLI::Option* path_option = app.add_option("path", paths, "A file, or a folder of files");
  app.add_flag("--opcodes", print_opcodes,
               "Also print each opcode that occurs, with its targets; the rest becomes comments")
      ->needs(path_option);
  app.add_flag("--list", print_list, "Print the manual's list of instructions")
      ->excludes(path_option);
  app.require_option();
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kUsageError;
  }

  if (!print_list)
    return kfdkit::isa::survey(paths, print_opcodes) ? 0 : 1;
  kfdkit::isa::print_instruction_list();
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "isa-survey: %s\n", error.what());
  return 2;
}
