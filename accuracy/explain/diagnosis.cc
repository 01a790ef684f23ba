#include "accuracy/explain/diagnosis.h"

#include <fmt/format.h>

#include "accuracy/explain/pattern.h"
#include "kernels/core/npy.h"

namespace kg {
namespace {

constexpr std::size_t kMostWrongKept = std::size_t{1} << 22U;

std::string dump_tensors(const std::filesystem::path& folder, const Signature& signature,
                         const TestVector& test_vector, Stage& stage) {
  for (std::size_t i = 0; i < signature.inputs.size(); ++i) {
    const Operand& operand = signature.inputs[i];
    if (operand.size() > 0)
      dump_npy(folder / (operand.name + ".npy"), test_vector.inputs.tensors[i].view(),
               operand.dims);
  }
  for (std::size_t i = 0; i < stage.output_count(); ++i) {
    const Operand& output = stage.output_operand(i);
    const std::string ending = i == 0 ? ".npy" : "." + output.name + ".npy";
    dump_npy(folder / ("actual" + ending), stage.output(i), output.dims);
    const Expectation& expected = test_vector.expected[i];
    if (!expected.positions.empty()) continue;
    dump_npy(folder / ("expected" + ending),
             {f64, std::ssize(expected.values),
              reinterpret_cast<const std::byte*>(expected.values.data())},
             output.dims);
  }
  const Quantization& q = test_vector.inputs.quantization;
  const std::string zeros = fmt::format("; zero points: input {}, weights {}, output {}",
                                        q.input_zero, q.weight_zero, q.output_zero);
  return fmt::format("tensors of the {} probe: {}/*.npy{}\n", test_vector.probe.name,
                     folder.string(), is_integer(signature.output.format) ? zeros : "");
}

// Of the first output with wrong elements; empty if none has any.
std::string pattern_and_map(Stage& stage, const TestVector& test_vector) {
  for (std::size_t i = 0; i < stage.output_count(); ++i) {
    const Operand& output = stage.output_operand(i);
    std::vector<WrongElement> wrong;
    judge(stage.output(i), test_vector.expected[i], output, stage.numerics().arithmetic,
          [&](const WrongElement& element) {
            if (wrong.size() < kMostWrongKept) wrong.push_back(element);
          });
    if (wrong.empty()) continue;
    return fmt::format("pattern{} on the {} probe: {}\n{}",
                       stage.output_count() > 1 ? " of " + output.name : "", test_vector.probe.name,
                       name_pattern(wrong, output), error_map(wrong, output));
  }
  return "";
}

}  // namespace

std::string diagnose(const Problem& problem, const Candidate& candidate,
                     const CheckOptions& options, const std::filesystem::path& dump) {
  const AnyVariant& variant = *candidate.variant;
  const Signature signature = problem.signature(variant.numerics);
  std::string pattern;
  std::string dumped;
  const auto look_at = [&](const TestVector& test_vector, Placement placement) {
    if (!pattern.empty()) return;
    Stage stage(variant, problem, test_vector.inputs,
                {placement, options.threads, candidate.choice});
    stage.run();
    pattern = pattern_and_map(stage, test_vector);
    if (!dump.empty() && (!pattern.empty() || dumped.empty()))
      dumped = dump_tensors(dump, signature, test_vector, stage);
  };
  each_test_vector(*variant.op, problem, variant.numerics, options, {}, look_at);
  return pattern + dumped;
}

}  // namespace kg
