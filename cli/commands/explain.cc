#include "driver/run/explain.h"

#include "cli/command.h"
#include "cli/output.h"
#include "results/format/baseline.h"

namespace kg {

static void fields(JsonWriter& writer, const Explanation& explanation) {
  writer.required("verdict", explanation.outcome);
  writer.required("explanation", explanation.text);
}

namespace {

class ExplainCommand final : public Command {
 public:
  void add_options(const Options& options, Arguments& arguments) override {
    options.value("id", id_, "op/variant/problem").required();
    add_suite_option(options, arguments.selection);
    add_running_options(options, arguments.selection);
    add_no_build_option(options, arguments);
    add_baseline_option(options, arguments);
    options.value("--dump", arguments.dump, "Write the tensors into this folder as .npy");
    options
        .value("--candidate", arguments.selection.candidate,
               "Only this autotuning candidate, from 0")
        .between(0, std::numeric_limits<int>::max());
  }

  Outcome run(const Arguments& arguments) override {
    const Plan plan = plan_of(select_case(arguments.selection, id_));
    const Explanation explanation =
        explain(plan, read_baseline(baseline_folder(arguments, plan.config)), arguments.dump);
    print(arguments, arguments.json ? to_json(explanation) : explanation.text);
    return explanation.outcome;
  }

 private:
  std::string id_;
};

const CommandRegistration<ExplainCommand> kExplainCommand(
    "explain", "Say what is wrong with a case, and shrink it");

}  // namespace
}  // namespace kg
