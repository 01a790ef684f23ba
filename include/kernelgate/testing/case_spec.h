// One hand-written example of an op, run on variants in this process. kernel_case.h is its fluent
// form for GoogleTest; this part needs no test framework.
#pragma once
#include <filesystem>
#include <optional>
#include <variant>

#include <kernelgate/op.h>
#include <kernelgate/testing/tolerance.h>

#pragma GCC visibility push(default)
namespace kg {

// real = scale * (stored - zero_point). Weights may have a scale for each output channel.
struct Scaling {
  std::vector<double> scales;
  int zero_point = 0;
};

// A tensor as it is stored. Files are read when the example runs, so a bad one fails that test.
class Values {
 public:
  // Literals that take the operand's own type and shape.
  Values(std::initializer_list<double> values) : array_{.values = values} {}
  // The type and shape are checked against the operand's.
  Values(Format format, std::vector<Index> dims, std::vector<double> values)
      : array_{format, std::move(dims), std::move(values)} {}
  static Values npy(std::filesystem::path path);
  static Values raw(std::filesystem::path path, Format format, std::vector<Index> dims);

  Values quantized(std::vector<double> scales, int zero_point = 0) const;
  Values quantized(double scale, int zero_point = 0) const {
    return quantized(std::vector{scale}, zero_point);
  }

  // With the format f64 if they may take any, and no dimensions if they may take any shape.
  Array array(Format wanted) const;
  // Throws InputError unless they suit `operand`.
  std::vector<double> read(const Operand& operand) const;
  const std::optional<Scaling>& scaling() const { return scaling_; }

 private:
  Array array_;
  std::filesystem::path path_;
  bool is_npy_ = false;
  std::optional<Scaling> scaling_;
};

// An operand's position, or its name.
using OperandKey = std::variant<int, std::string>;

struct KernelCaseSpec {
  std::string op, shape;
  std::string variant = {}, backend = {};
  // Later ones replace earlier ones. With no input at all, ordinary data are drawn.
  std::vector<std::pair<OperandKey, Values>> inputs = {}, outputs = {};
  std::optional<Scaling> output_scaling = {};
  std::optional<std::pair<int, int>> clamp = {};  // In stored units.
  std::string other_variant = {};
  // Nothing for the derived limit; a string for tolerance_named.
  std::variant<std::monostate, Tolerance, std::string> tolerance = {};
  std::filesystem::path dump = {};
};

// What is wrong, a line for each thing; empty if nothing is. A mistake in the example is wrong too.
std::string run_case_spec(const KernelCaseSpec& spec);

// As run_case_spec, where the `shape` is a network.
std::string run_network_spec(const KernelCaseSpec& spec);

}  // namespace kg
#pragma GCC visibility pop
