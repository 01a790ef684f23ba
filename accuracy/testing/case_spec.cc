#include <kernelgate/testing/case_spec.h>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <kernelgate/error.h>

#include "accuracy/check/checker.h"
#include "accuracy/check/judge.h"
#include "accuracy/harness/floating_point.h"
#include "kernels/core/npy.h"
#include "kernels/core/stored_inputs.h"
#include "kernels/core/user_inputs.h"
#include "kernels/core/variant_name.h"

namespace kg {
namespace {

constexpr std::size_t kMismatchesShown = 8;

// The values of each output.
using Results = std::vector<std::vector<double>>;

// The inputs, the expected outputs and their limit, as one variant takes them.
class Setup {
 public:
  Setup(const KernelCaseSpec& spec, const AnyVariant& variant) : spec_(spec), variant_(variant) {
    const std::string unavailable_reason = variant.target.unavailable_reason(variant.target.name);
    if (!unavailable_reason.empty()) throw InputError("cannot run here: " + unavailable_reason);
    problem_ = parse_problem(*variant.op, spec.shape);
    signature_ = problem_->signature(variant.numerics);
    outputs_ = signature_.outputs();
    read_outputs();
    if (spec.clamp) clamp(*spec.clamp);
    const std::string declined = variant.declines(*problem_);
    if (!declined.empty()) throw InputError("declines this shape: " + declined);
    if (spec.inputs.empty()) {
      test_vector_ = make_test_vector(*variant.op, *problem_, variant.numerics,
                                      problem_->probes(variant.numerics).front(), 0, 0);
      return;
    }
    read_inputs();
    test_vector_.inputs = with_blocks(*problem_, variant.numerics, std::move(test_vector_.inputs));
    test_vector_.probe = user_inputs_probe();
    test_vector_.expected =
        problem_->references(test_vector_.probe, test_vector_.inputs, variant.numerics);
  }

  const Operand& output(std::size_t position = 0) const { return outputs_[position]; }
  const TestVector& test_vector() const { return test_vector_; }
  // Empty for an output whose values the case does not state.
  const Results& stated() const { return stated_; }

  Results run(std::vector<std::string>& faults) const {
    Stage stage(variant_, *problem_, test_vector_.inputs, {.placement = Placement::offset});
    stage.run();
    for (const Failure& failure : stage.damage()) faults.push_back(failure.message);
    Results results(outputs_.size());
    for (std::size_t i = 0; i < results.size(); ++i) results[i] = stage.output(i).values();
    return results;
  }

  void hold_to_limit(const Results& results, std::string_view label,
                     std::vector<std::string>& faults) const {
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (results[i].empty()) continue;
      const Tensor stored = Encoding{output(i).format}.encode(results[i]);
      for (const Failure& failure : judge(stored.view(), test_vector_.expected.at(i), output(i),
                                          variant_.numerics.arithmetic)
                                        .failures) {
        faults.push_back(fmt::format("{} against the fp64 reference: {}", label, failure.message));
      }
    }
  }

 private:
  std::size_t output_position(const OperandKey& key) const {
    const auto* name = std::get_if<std::string>(&key);
    std::vector<std::string> choices;
    for (std::size_t i = 0; i < outputs_.size(); ++i) {
      if (name ? lower_case(*name) == lower_case(output(i).name)
               : std::cmp_equal(std::get<int>(key), i))
        return i;
      choices.push_back(fmt::format("'{}', at position {}", output(i).name, i));
    }
    throw InputError(fmt::format("this op's {} {}",
                                 choices.size() == 1 ? "one output is" : "outputs are",
                                 fmt::join(choices, ", and ")));
  }

  void read_outputs() {
    output_scaling_ = spec_.output_scaling;
    std::vector<const Values*> given(outputs_.size());
    for (const auto& [key, values] : spec_.outputs) given[output_position(key)] = &values;
    stated_.resize(given.size());
    for (std::size_t i = 0; i < given.size(); ++i) {
      if (given[i] != nullptr) stated_[i] = given[i]->read(output(i));
    }
    if (given.front() == nullptr) return;
    const std::optional<Scaling>& stated = given.front()->scaling();
    if (!output_scaling_) output_scaling_ = stated;
    if (!stated || !output_scaling_) return;
    if (stated->scales != output_scaling_->scales ||
        stated->zero_point != output_scaling_->zero_point) {
      throw InputError(fmt::format("{} has scale {} and zero point {}; expected {} and {}",
                                   output().name, fmt::join(output_scaling_->scales, ", "),
                                   output_scaling_->zero_point, fmt::join(stated->scales, ", "),
                                   stated->zero_point));
    }
  }

  // Through the descriptor, so that kernels which read the real bounds agree with the stored ones.
  void clamp(std::pair<int, int> range) {
    const Scaling scaling = output_scaling_.value_or(Scaling{{1}});
    const auto real = [&](int stored) {
      return (stored - scaling.zero_point) * scaling.scales.at(0);
    };
    problem_ = parse_problem(*variant_.op, fmt::format("{},clamp={}:{}", problem_->text(),
                                                       real(range.first), real(range.second)));
  }

  void read_inputs() {
    std::vector<const Values*> given(signature_.inputs.size());
    for (const auto& [key, values] : spec_.inputs) {
      const auto* name = std::get_if<std::string>(&key);
      const auto position =
          name ? input_position(signature_, *name) : static_cast<std::size_t>(std::get<int>(key));
      if (position >= given.size() || signature_.inputs[position].size() == 0) {
        throw InputError(
            fmt::format("this problem has no input at position {}", std::get<int>(key)));
      }
      given[position] = &values;
    }
    const Signature real = problem_->signature({});
    Inputs& inputs = test_vector_.inputs;
    inputs.tensors.resize(given.size());
    for (std::size_t i = 0; i < given.size(); ++i) {
      const Operand& operand = signature_.inputs[i];
      if (real.inputs[i].size() == 0) {
        if (given[i])
          throw InputError(operand.name + " follows from the scales, and cannot be given");
        continue;
      }
      if (!given[i]) throw InputError(fmt::format("the input {} was not given", operand.name));
      const std::vector<double> values = given[i]->read(operand);
      require_valid_indices(operand, values);
      inputs.tensors[i] = Encoding{operand.format}.encode(values);
    }
    if (variant_.numerics.has_integers())
      quantize(given[0]->scaling(), given.size() > 1 ? given[1]->scaling() : std::nullopt);
  }

  void quantize(const std::optional<Scaling>& input, const std::optional<Scaling>& weights) {
    const auto checked = [](const std::optional<Scaling>& stated, const Operand& operand,
                            Index scales) {
      Scaling scaling = stated.value_or(Scaling{{1}});
      const Index count = std::ssize(scaling.scales);
      if ((count != 1 && count != scales) || !std::ranges::all_of(scaling.scales, [](double s) {
            return s > 0 && std::isfinite(s);
          })) {
        throw InputError(fmt::format("{} takes one positive scale{}", operand.name,
                                     scales > 1 ? fmt::format(", or {}", scales) : ""));
      }
      if (round_to(operand.format, scaling.zero_point) != scaling.zero_point) {
        throw InputError(fmt::format("the zero point of {} does not fit {}", operand.name,
                                     name_of(operand.format)));
      }
      return scaling;
    };
    const Numerics& numerics = variant_.numerics;
    const Operand& second = signature_.inputs[signature_.inputs.size() > 1 ? 1 : 0];
    const Scaling x = checked(input, signature_.inputs[0], 1);
    const Scaling w =
        checked(weights, second, numerics.arithmetic.per_tensor_scale ? 1 : output().dims.back());
    const Scaling y = checked(output_scaling_, output(), 1);
    if (second.role == Operand::Role::constant && !numerics.weight_zero_point &&
        w.zero_point != (numerics.weights == u8 ? 128 : 0)) {
      throw InputError("does not support weight_zero_point");
    }
    test_vector_.inputs.quantization = {.input_zero = x.zero_point,
                                        .weight_zero = w.zero_point,
                                        .output_zero = y.zero_point,
                                        .input_scale = static_cast<float>(x.scales[0]),
                                        .output_scale = static_cast<float>(y.scales[0]),
                                        .per_channel = w.scales.size() > 1};
    problem_->apply_scales(w.scales, numerics, test_vector_.inputs);
  }

  const KernelCaseSpec& spec_;
  const AnyVariant& variant_;
  std::unique_ptr<Problem> problem_;
  Signature signature_;
  std::optional<Scaling> output_scaling_;
  std::vector<Operand> outputs_;
  Results stated_;
  TestVector test_vector_;
};

void hold_to_tolerance(const Tolerance& tolerance, const std::vector<double>& actual,
                       const std::vector<double>& expected, const Operand& output,
                       std::vector<std::string>& faults) {
  const std::vector<Index> wrong = tolerance.mismatches(actual, expected, output.format);
  if (wrong.empty()) return;
  faults.push_back(fmt::format("{} of {} elements are not within {}", wrong.size(), expected.size(),
                               tolerance.name));
  for (const Index i : std::span(wrong).first(std::min(wrong.size(), kMismatchesShown))) {
    faults.push_back(fmt::format("  {}[{}] is {:.9g}, expected {:.9g}", output.name,
                                 fmt::join(coordinates(i, output.dims), ","), actual[i],
                                 expected[i]));
  }
}

void dump(const std::filesystem::path& folder, const std::string& variant, const Operand& output,
          const std::vector<double>& actual, const std::vector<double>& expected) {
  std::filesystem::create_directories(folder);
  for (const auto& [label, values] : {std::pair("actual", &actual), {"expected", &expected}}) {
    write_npy(folder / fmt::format("{}.{}.npy", variant, label),
              {f64, std::ssize(*values), reinterpret_cast<const std::byte*>(values->data())},
              output.dims);
  }
}

// What the case's other variant gives on the same inputs.
Results results_of_other(const KernelCaseSpec& spec, const AnyVariant& variant, const Setup& setup,
                         std::vector<std::string>& faults) {
  if (!spec.outputs.empty()) throw InputError("give expected values or another variant, not both");
  const AnyVariant& other = find_variant(spec.op, spec.other_variant);
  const Numerics& a = variant.numerics;
  const Numerics& b = other.numerics;
  if (std::tie(a.input, a.weights, a.output) != std::tie(b.input, b.weights, b.output)) {
    throw InputError(fmt::format("{} has other types", other.name));
  }
  const Setup others(spec, other);
  const auto digest = [](const Tensor& tensor) { return hash(tensor.view().bytes()); };
  if (!std::ranges::equal(setup.test_vector().inputs.tensors, others.test_vector().inputs.tensors,
                          {}, digest, digest)) {
    throw InputError(
        fmt::format("{} declares arithmetic that draws other data: give the inputs", other.name));
  }
  Results results = others.run(faults);
  if (std::holds_alternative<std::monostate>(spec.tolerance))
    others.hold_to_limit(results, other.name, faults);
  return results;
}

std::vector<std::string> faults_of(const KernelCaseSpec& spec, const AnyVariant& variant) {
  std::vector<std::string> faults;
  const Setup setup(spec, variant);
  const Results actual = setup.run(faults);
  const Results stated =
      spec.other_variant.empty() ? setup.stated() : results_of_other(spec, variant, setup, faults);
  if (std::holds_alternative<std::monostate>(spec.tolerance)) {
    setup.hold_to_limit(setup.stated(), "the expected values", faults);
    setup.hold_to_limit(actual, "the output", faults);
  }
  for (std::size_t i = 0; i < actual.size(); ++i) {
    const Operand& output = setup.output(i);
    const std::vector<double>& expected =
        stated[i].empty() ? setup.test_vector().expected[i].values : stated[i];
    if (expected.size() != actual[i].size())
      throw InputError("the output is too large for an example");
    if (const auto* name = std::get_if<std::string>(&spec.tolerance))
      hold_to_tolerance(tolerance_named(*name, output.format), actual[i], expected, output, faults);
    if (const auto* tolerance = std::get_if<Tolerance>(&spec.tolerance))
      hold_to_tolerance(*tolerance, actual[i], expected, output, faults);
    if (!spec.dump.empty())
      dump(spec.dump, i == 0 ? variant.name : variant.name + "." + output.name, output, actual[i],
           expected);
  }
  return faults;
}

// A back end runs all its variants that can run here and take the example's types.
std::vector<const AnyVariant*> chosen_variants(const KernelCaseSpec& spec) {
  if (spec.backend.empty()) return {&find_variant(spec.op, spec.variant)};
  std::vector<const AnyVariant*> chosen;
  const bool quantized = std::ranges::any_of(
      spec.inputs, [](const auto& input) { return input.second.scaling().has_value(); });
  for (const AnyVariant& variant : registered_variants()) {
    if (variant.op->name == spec.op &&
        is_in_backend(variant.name, variant.target.name, spec.backend) &&
        variant.target.unavailable_reason(variant.target.name).empty() &&
        (spec.inputs.empty() || variant.numerics.quantized() == quantized)) {
      chosen.push_back(&variant);
    }
  }
  if (!chosen.empty()) return chosen;
  throw InputError(
      fmt::format("the back end '{}' has no {} variant for these inputs that can run here",
                  spec.backend, spec.op));
}

}  // namespace

Values Values::npy(std::filesystem::path path) {
  Values values = raw(std::move(path), f64, {});
  values.is_npy_ = true;
  return values;
}

Values Values::raw(std::filesystem::path path, Format format, std::vector<Index> dims) {
  Values values(format, std::move(dims), {});
  values.path_ = std::move(path);
  return values;
}

Values Values::quantized(std::vector<double> scales, int zero_point) const {
  Values values = *this;
  values.scaling_ = {std::move(scales), zero_point};
  return values;
}

Array Values::array(Format wanted) const {
  Array array = path_.empty() ? array_
                : is_npy_     ? read_npy(path_)
                              : read_raw(path_, array_.format, array_.dims);
  // NumPy has no bf16.
  if (is_npy_ && wanted == bf16 && array.format == f32) array.format = f64;
  return array;
}

std::vector<double> Values::read(const Operand& operand) const {
  Array array = this->array(operand.format);
  if (array.format != f64 && array.format != operand.format) {
    throw InputError(fmt::format("{} must be {}, not {}", operand.name, name_of(operand.format),
                                 name_of(array.format)));
  }
  if (!array.dims.empty()) require_dims(operand, array.dims);
  if (std::ssize(array.values) != operand.size()) {
    throw InputError(fmt::format("{} has {} elements, not {}", operand.name, operand.size(),
                                 array.values.size()));
  }
  if (scaling_ && !is_integer(operand.format)) {
    throw InputError(
        fmt::format("{} is {}, which has no scale", operand.name, name_of(operand.format)));
  }
  for (const double value : array.values) {
    if (is_integer(operand.format) && round_to(operand.format, value) != value) {
      throw InputError(fmt::format("{} is {}, which cannot hold {}", operand.name,
                                   name_of(operand.format), value));
    }
  }
  return std::move(array.values);
}

std::string run_case_spec(const KernelCaseSpec& spec) {
  const StrictFloatingPoint strict;
  std::string report;
  const auto attempt = [&](const std::string& variant,
                           const std::function<std::vector<std::string>()>& work) {
    std::vector<std::string> faults;
    try {
      faults = work();
    } catch (const std::exception& error) {
      faults = {error.what()};
    }
    for (const std::string& fault : faults)
      report += fmt::format("{}/{}/{}: {}\n", spec.op, variant, spec.shape, fault);
  };
  attempt(spec.variant + spec.backend, [&] {
    for (const AnyVariant* variant : chosen_variants(spec))
      attempt(variant->name, [&] { return faults_of(spec, *variant); });
    return std::vector<std::string>{};
  });
  return report;
}

}  // namespace kg
