#include "accuracy/diagnosis.h"

#include <fmt/format.h>

#include "accuracy/npy.h"
#include "accuracy/pattern.h"

namespace kg {
namespace {

constexpr std::size_t kMostWrongKept = std::size_t{1} << 22U;

std::string dump_tensors(const std::filesystem::path& folder, const Signature& signature,
                         const Trial& trial, TensorView actual) {
  for (std::size_t i = 0; i < signature.inputs.size(); ++i) {
    const Operand& operand = signature.inputs[i];
    if (operand.size() > 0)
      dump_npy(folder / (operand.name + ".npy"), trial.inputs.tensors[i].view(), operand.dims);
  }
  dump_npy(folder / "actual.npy", actual, signature.output.dims);
  const std::vector<double>& values = trial.expected.values;
  if (trial.expected.positions.empty()) {
    dump_npy(folder / "expected.npy",
             {f64, std::ssize(values), reinterpret_cast<const std::byte*>(values.data())},
             signature.output.dims);
  }
  const Quantization& q = trial.inputs.quantization;
  const std::string zeros = fmt::format("; zero points: input {}, weights {}, output {}",
                                        q.input_zero, q.weight_zero, q.output_zero);
  return fmt::format("tensors of the {} probe: {}/*.npy{}\n", trial.probe.name, folder.string(),
                     is_integer(signature.output.format) ? zeros : "");
}

}  // namespace

std::string diagnose(const Problem& problem, const Candidate& candidate,
                     const CheckOptions& options, const std::filesystem::path& dump) {
  const AnyVariant& variant = *candidate.variant;
  const Signature signature = problem.signature(variant.numerics);
  std::string text;
  bool found = false;
  each_trial(*variant.op, problem, variant.numerics, options, {},
             [&](const Trial& trial, Placement placement) {
               if (found) return;
               Stage stage(variant, problem, trial.inputs,
                           {placement, options.threads, candidate.choice});
               stage.run();
               std::vector<WrongElement> wrong;
               judge(stage.output(), trial.expected, signature.output, variant.numerics.arithmetic,
                     [&](const WrongElement& element) {
                       if (wrong.size() < kMostWrongKept) wrong.push_back(element);
                     });
               found = !wrong.empty();
               if (!dump.empty() && (found || text.empty()))
                 text = dump_tensors(dump, signature, trial, stage.output());
               if (!found) return;
               text = fmt::format("pattern on the {} probe: {}\n{}{}", trial.probe.name,
                                  name_pattern(wrong, signature.output),
                                  error_map(wrong, signature.output), text);
             });
  return text;
}

}  // namespace kg
