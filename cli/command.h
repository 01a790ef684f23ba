// A command is one file in cli/commands/ and a line in cli/CMakeLists.txt:
//
//   class Hello final : public Command { ... };
//   const CommandRegistration<Hello> kHello("hello", "What the help says of it");
#pragma once
#include <memory>

#include "base/options.h"
#include "cli/arguments.h"
#include "results/format/run_file.h"

namespace kg {

class Command {
 public:
  virtual ~Command() = default;

  // Binds its own options to its members, and those that it shares to `arguments`. Every command
  // has --json already.
  virtual void add_options(const Options& options, Arguments& arguments) = 0;
  // For what follows from the options. It comes before the outputs are checked and anything is
  // built.
  virtual void finish_parsing(Arguments& /*arguments*/) {}
  // The files that its own options name for reading, which no output may replace.
  virtual std::vector<std::filesystem::path> input_files() const { return {}; }
  // Throws InputError.
  virtual Outcome run(const Arguments& arguments) = 0;
};

struct CommandEntry {
  std::string name;  // With a space if it is in a group, as in "model test".
  std::string help;
  std::unique_ptr<Command> command;
};

// In the order in which their files were linked, which the help follows.
std::vector<CommandEntry>& registered_commands();

template <class Derived>
struct CommandRegistration {
  CommandRegistration(const char* name, const char* help) {
    registered_commands().push_back({name, help, std::make_unique<Derived>()});
  }
};

}  // namespace kg
