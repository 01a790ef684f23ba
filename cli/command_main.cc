// The `kernelgate` command.
#include <map>

#include "cli/commands.h"
#include "cli/exit_code.h"
#include "cli/npz.h"
#include "cli/output_files.h"
#include "driver/checkout.h"

int main(int argc, char** argv) {
  using namespace kg::commands;
  return kg::exit_code_of([&] {
    auto arguments = kg::parse_command_line(argc, argv);
    if (!arguments) return kg::Outcome::pass;
    const std::map<std::string, kg::Outcome (*)(const kg::Arguments&)> commands{
        {"init", init},
        {"build", build},
        {"list", list},
        {"run", run},
        {"gate", gate},
        {"compare", compare},
        {"calibrate", calibrate},
        {"explain", explain},
        {"bisect", bisect},
        {"accept", accept},
        {"diff", diff},
        {"merge", merge},
        {"publish", publish},
        {"changes", changes},
        {"dashboard", dashboard},
        {"model test", model_test},
        {"model compare", model_compare},
        {"model plan", model_plan}};
    kg::require_safe_outputs(*arguments);
    if (arguments->builds) kg::build_checkout(kg::read_config(arguments->selection.config));
    const auto tensors = kg::unpack_archives(arguments->selection.tensors);
    const auto model_inputs = kg::unpack_archives(arguments->model.inputs);
    expand_models(*arguments);
    return commands.at(arguments->command)(*arguments);
  });
}
