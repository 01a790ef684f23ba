#include "bench/pairing/calibrate.h"

#include "cli/command.h"
#include "cli/output.h"

namespace kg {
namespace {

class CalibrateCommand final : public Command {
 public:
  void add_options(const Options& options, Arguments& arguments) override {
    add_plan_options(options, arguments);
    add_strict_option(options, arguments.selection);
    options.value("--seconds", seconds_, "How long to gate cases against themselves (default 20)")
        .between(0.01, 1e6);
  }

  void finish_parsing(Arguments& arguments) override { arguments.selection.timed_only = true; }

  Outcome run(const Arguments& arguments) override {
    const MachineCalibration calibration = calibrate(plan_of(arguments.selection), seconds_);
    print(arguments,
          arguments.json ? calibration_json(calibration) : calibration_text(calibration));
    return Outcome::pass;
  }

 private:
  double seconds_ = 20;
};

const CommandRegistration<CalibrateCommand> kCalibrateCommand(
    "calibrate", "This machine's ceilings, and how well it can gate times");

}  // namespace
}  // namespace kg
