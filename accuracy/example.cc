#include "accuracy/example.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "accuracy/checker.h"
#include "accuracy/floating_point.h"
#include "accuracy/judge.h"
#include "accuracy/npy.h"
#include "kernels/error.h"

namespace kg {
namespace {

constexpr std::size_t kMismatchesShown = 8;

// The inputs, the expected output and their limit, as one variant takes them.
class Setup {
 public:
  Setup(const Example& example, const AnyVariant& variant) : example_(example), variant_(variant) {
    const std::string absence = variant.target.absence(variant.target.name);
    if (!absence.empty()) throw InputError("cannot run here: " + absence);
    problem_ = parse_problem(*variant.op, example.shape);
    signature_ = problem_->signature(variant.numerics);
    read_outputs();
    if (example.clamp) clamp(*example.clamp);
    const std::string declined = variant.declines(*problem_);
    if (!declined.empty()) throw InputError("declines this shape: " + declined);
    if (example.inputs.empty()) {
      trial_ = make_trial(*variant.op, *problem_, variant.numerics,
                          problem_->probes(variant.numerics).front(), 0, 0);
      return;
    }
    read_inputs();
    trial_.probe = {kGivenProbe};
    trial_.expected = problem_->reference(trial_.probe, trial_.inputs, variant.numerics);
  }

  const Operand& output() const { return signature_.output; }
  const Trial& trial() const { return trial_; }
  const std::optional<std::vector<double>>& expected() const { return expected_; }

  std::vector<double> run(std::vector<std::string>& faults) const {
    Stage stage(variant_, *problem_, trial_.inputs, {.placement = Placement::offset});
    stage.run();
    for (const Failure& failure : stage.damage()) faults.push_back(failure.message);
    return stage.output().values();
  }

  void hold_to_limit(const std::vector<double>& values, std::string_view label,
                     std::vector<std::string>& faults) const {
    const Tensor stored =
        Tensor::generate(output().format, std::ssize(values), [&](Index i) { return values[i]; });
    for (const Failure& failure :
         judge(stored.view(), trial_.expected, output(), variant_.numerics.arithmetic).failures) {
      faults.push_back(fmt::format("{} against the fp64 reference: {}", label, failure.message));
    }
  }

 private:
  void read_outputs() {
    output_scaling_ = example_.output_scaling;
    for (const auto& [key, values] : example_.outputs) {
      const auto* name = std::get_if<std::string>(&key);
      if (name ? lower_case(*name) != lower_case(output().name) : std::get<int>(key) != 0) {
        throw InputError(fmt::format("this op's one output is '{}', at position 0", output().name));
      }
    }
    if (example_.outputs.empty()) return;
    const Values& values = example_.outputs.back().second;
    expected_ = values.read(output());
    const std::optional<Scaling>& stated = values.scaling();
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
    for (const auto& [key, values] : example_.inputs) {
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
    Inputs& inputs = trial_.inputs;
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
      inputs.tensors[i] =
          Tensor::generate(operand.format, operand.size(), [&](Index at) { return values[at]; });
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
    trial_.inputs.quantization = {.input_zero = x.zero_point,
                                  .weight_zero = w.zero_point,
                                  .output_zero = y.zero_point,
                                  .input_scale = static_cast<float>(x.scales[0]),
                                  .output_scale = static_cast<float>(y.scales[0]),
                                  .per_channel = w.scales.size() > 1};
    problem_->apply_scales(w.scales, numerics, trial_.inputs);
  }

  const Example& example_;
  const AnyVariant& variant_;
  std::unique_ptr<Problem> problem_;
  Signature signature_;
  std::optional<Scaling> output_scaling_;
  std::optional<std::vector<double>> expected_;
  Trial trial_;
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

std::vector<std::string> faults_of(const Example& example, const AnyVariant& variant) {
  std::vector<std::string> faults;
  const Setup setup(example, variant);
  const std::vector<double> actual = setup.run(faults);
  std::optional<std::vector<double>> stated = setup.expected();
  if (!example.other_variant.empty()) {
    if (stated) throw InputError("give expected values or another variant, not both");
    const AnyVariant& other = find_variant(example.op, example.other_variant);
    const Numerics& a = variant.numerics;
    const Numerics& b = other.numerics;
    if (std::tie(a.input, a.weights, a.output) != std::tie(b.input, b.weights, b.output)) {
      throw InputError(fmt::format("{} has other types", other.name));
    }
    const Setup others(example, other);
    const auto digest = [](const Tensor& tensor) { return hash(tensor.view().bytes()); };
    if (!std::ranges::equal(setup.trial().inputs.tensors, others.trial().inputs.tensors, {}, digest,
                            digest)) {
      throw InputError(
          fmt::format("{} declares arithmetic that draws other data: give the inputs", other.name));
    }
    stated = others.run(faults);
    if (example.tolerance.index() == 0) others.hold_to_limit(*stated, other.name, faults);
  } else if (stated && example.tolerance.index() == 0) {
    setup.hold_to_limit(*stated, "the expected values", faults);
  }
  const std::vector<double>& expected = stated ? *stated : setup.trial().expected.values;
  if (expected.size() != actual.size()) throw InputError("the output is too large for an example");
  if (const auto* name = std::get_if<std::string>(&example.tolerance)) {
    hold_to_tolerance(tolerance_named(*name, setup.output().format), actual, expected,
                      setup.output(), faults);
  } else if (const auto* tolerance = std::get_if<Tolerance>(&example.tolerance)) {
    hold_to_tolerance(*tolerance, actual, expected, setup.output(), faults);
  } else {
    setup.hold_to_limit(actual, "the output", faults);
  }
  if (!example.dump.empty()) dump(example.dump, variant.name, setup.output(), actual, expected);
  return faults;
}

// A back end runs all its variants that can run here and take the example's types.
std::vector<const AnyVariant*> chosen_variants(const Example& example) {
  if (example.backend.empty()) return {&find_variant(example.op, example.variant)};
  std::vector<const AnyVariant*> chosen;
  const bool quantized = std::ranges::any_of(
      example.inputs, [](const auto& input) { return input.second.scaling().has_value(); });
  for (const AnyVariant& variant : registered_variants()) {
    if (variant.op->name == example.op &&
        is_in_backend(variant.name, variant.target.name, example.backend) &&
        variant.target.absence(variant.target.name).empty() &&
        (example.inputs.empty() || variant.numerics.quantized() == quantized)) {
      chosen.push_back(&variant);
    }
  }
  if (!chosen.empty()) return chosen;
  throw InputError(
      fmt::format("the back end '{}' has no {} variant for these inputs that can run here",
                  example.backend, example.op));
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

std::string run_example(const Example& example) {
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
      report += fmt::format("{}/{}/{}: {}\n", example.op, variant, example.shape, fault);
  };
  attempt(example.variant + example.backend, [&] {
    for (const AnyVariant* variant : chosen_variants(example))
      attempt(variant->name, [&] { return faults_of(example, *variant); });
    return std::vector<std::string>{};
  });
  return report;
}

}  // namespace kg
