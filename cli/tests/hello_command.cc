// For tests: all that a new command takes, besides its line in the build.
#include "cli/command.h"
#include "cli/output.h"

namespace kg {
namespace {

class HelloCommand final : public Command {
 public:
  void add_options(const Options& options, Arguments& /*arguments*/) override {
    options.value("--name", name_, "Whom to greet");
  }

  Outcome run(const Arguments& arguments) override {
    print(arguments, "Hello, " + name_ + "\n");
    return Outcome::pass;
  }

 private:
  std::string name_;
};

const CommandRegistration<HelloCommand> kHelloCommand("hello", "Greet someone");

}  // namespace
}  // namespace kg
