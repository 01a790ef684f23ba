#include "driver/gate/bisect.h"

#include "cli/command.h"
#include "cli/output.h"
#include "driver/run/explain.h"

namespace kg {
namespace {

class BisectCommand final : public Command {
 public:
  void add_options(const Options& options, Arguments& arguments) override {
    options.value("id", id_, "op/variant/problem").required();
    options.value("good", good_, "A commit").required();
    options.value("bad", bad_, "A later one").required();
    add_suite_option(options, arguments.selection);
    add_running_options(options, arguments.selection);
    add_strict_option(options, arguments.selection);
    options.flag("--time", only_time_, "Follow the slowdown, even if the error has grown too");
  }

  Outcome run(const Arguments& arguments) override {
    const Selection selection = select_case(arguments.selection, id_);
    const Config config = read_config(selection.config);
    const Bisection result = bisect(selection, config, good_, bad_, only_time_);
    print(arguments, arguments.json ? bisection_json(result) : bisection_text(result, config));
    return outcome_of(result);
  }

 private:
  std::string id_, good_, bad_;
  bool only_time_ = false;
};

const CommandRegistration<BisectCommand> kBisectCommand(
    "bisect", "Find the commit that made a case fail, drift or slow down");

}  // namespace
}  // namespace kg
