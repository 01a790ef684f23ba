#include <kernelgate/error.h>

#include "cli/command.h"
#include "cli/output.h"
#include "driver/run/checkout.h"

namespace kg {
namespace {

class BuildCommand final : public Command {
 public:
  void add_options(const Options& options, Arguments& arguments) override {
    add_config_option(options, arguments.selection);
    options.flag("--if-present", if_present_, "Do nothing if the config has no `build`");
  }

  Outcome run(const Arguments& arguments) override {
    const Config config = read_config(arguments.selection.config);
    if (config.build.empty() && !if_present_) throw InputError("kernelgate.toml has no `build`");
    build_checkout(config);
    if (arguments.json) print(arguments, "{}\n");
    return Outcome::pass;
  }

 private:
  bool if_present_ = false;
};

const CommandRegistration<BuildCommand> kBuildCommand("build",
                                                      "Run the configured build command here");

}  // namespace
}  // namespace kg
