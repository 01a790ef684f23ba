// The `kernelgate` command.
#include <list>

#include <kernelgate/error.h>

#include "cli/command.h"
#include "cli/model_workloads.h"
#include "cli/npz.h"
#include "cli/output_files.h"
#include "driver/run/checkout.h"
#include "suite/protocol/exit_code.h"
#include "suite/protocol/version.h"

namespace kg {
namespace {

// A command, with all that its options are bound to.
struct Declared {
  Command& command;
  Options options;
  Arguments arguments;
};

Options options_of(const CommandEntry& entry, const CommandLine& line) {
  const std::vector<std::string_view> words = split(entry.name, ' ');
  if (words.size() == 1) return line.options().subcommand(entry.name, entry.help);
  const std::string group_name(words.front());
  const Options group = line.options().subcommand(group_name, "Commands on a " + group_name);
  group.require_subcommand();
  return group.subcommand(std::string(words.back()), entry.help);
}

Outcome run(Command& command, Arguments& arguments) {
  if (const auto percent = arguments.max_slowdown_percent)
    arguments.selection.max_slowdown = 1 + *percent / 100;
  command.finish_parsing(arguments);
  require_safe_outputs(arguments, command.input_files());
  if (arguments.builds()) build_checkout(read_config(arguments.selection.config));
  // The unpacked files last as long as these.
  const auto tensors = unpack_archives(arguments.selection.tensors);
  const auto model_inputs = unpack_archives(arguments.model.inputs);
  expand_model_workloads(arguments);
  return command.run(arguments);
}

Outcome command_main(int argc, char** argv) {
  const CommandLine line({.program = "kernelgate",
                          .summary = "Checks, times and gates inference kernels.",
                          .footer = "Exit codes: 0 pass; 1 a kernel is wrong, has drifted or is "
                                    "slower; 2 bad input; 3 incomplete.",
                          .version = own_version().text()});
  std::list<Declared> commands;
  for (const CommandEntry& entry : registered_commands()) {
    commands.push_back({*entry.command, options_of(entry, line), {}});
    auto& [command, options, arguments] = commands.back();
    arguments.command = entry.name;
    options.flag("--json", arguments.json, "Print one JSON object");
    command.add_options(options, arguments);
  }
  if (!line.parse(argc, argv)) return Outcome::pass;
  for (Declared& declared : commands) {
    if (declared.options.is_named()) return run(declared.command, declared.arguments);
  }
  throw InputError("name a command (see --help)");
}

}  // namespace

std::vector<CommandEntry>& registered_commands() {
  static std::vector<CommandEntry> commands;
  return commands;
}

}  // namespace kg

int main(int argc, char** argv) {
  return kg::exit_code_of([&] { return kg::command_main(argc, argv); });
}
