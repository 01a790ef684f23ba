#include "cli/model_support.h"

#include <fmt/format.h>

#include "cli/model_workloads.h"
#include "cli/output.h"
#include "cli/output_files.h"
#include "models/command/workload.h"

namespace kg {

Option add_backend_options(const Options& options, Arguments& arguments) {
  add_suite_option(options, arguments.selection);
  add_no_build_option(options, arguments);
  add_variant_option(options, arguments.selection);
  add_worker_options(options, arguments.selection);
  options
      .value("--precision", arguments.model.precisions,
             "fp32, bf16, fp16 or int8 (default: all that the variants have)")
      .comma_separated();
  return options.value("--backend", arguments.model.backends,
                       "A target, a suite's name, or a word in variants' names");
}

void add_model_file_options(const Options& options, Arguments& arguments) {
  options.value("file", arguments.model.file, "A model: .onnx, .onnxtxt or .json").required();
  add_dim_option(options, arguments);
  options
      .value("--input", arguments.model.inputs,
             "An input, from .npy, .npz or .pb (default: all are seeded)")
      .shown_as("NAME=FILE");
  options.value("--stop-at", arguments.model.stop_at, "End at this node or tensor")
      .shown_as("NODE");
}

void show_comparison(const Arguments& arguments, const model::Comparison& comparison) {
  if (!arguments.html.empty()) write_output(arguments.html, comparison_page(comparison));
  if (!arguments.json) print(arguments, comparison_text(comparison));
}

Outcome conclude_comparison(const Arguments& arguments, const model::Comparison& comparison) {
  const Outcome outcome = outcome_of(comparison.run);
  print(arguments,
        arguments.json ? comparison_json(comparison) : fmt::format("{}\n", verdict_word(outcome)));
  return outcome;
}

void expand_model_workloads(Arguments& arguments) {
  if (!arguments.command.starts_with("model"))
    model::expand_model_workloads(arguments.selection, arguments.model.dims);
}

}  // namespace kg
