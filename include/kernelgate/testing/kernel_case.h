// A hand-written GoogleTest case:
//
//   EXPECT_TRUE(kg::KernelCase("matmul", "1x2:2x1").variant("f32_acme")
//                   .input("a", {1, 2}).input("b", {3, 4}).expect("c", {11}).run());
//
// Header only, so that it works with your own GoogleTest. The kernel runs in the test's process.
#pragma once
#include <gtest/gtest.h>

#include <kernelgate/testing/case_spec.h>

#pragma GCC visibility push(default)
namespace kg {

class KernelCase {
 public:
  KernelCase(std::string op, std::string shape)
      : KernelCase(std::move(op), std::move(shape), run_case_spec) {}

  KernelCase& variant(std::string name) {
    spec_.backend.clear();
    return set(spec_.variant, std::move(name));
  }
  // Every variant whose target is `name`, or whose own name has it as a word.
  KernelCase& backend(std::string name) {
    spec_.variant.clear();
    return set(spec_.backend, std::move(name));
  }
  // Keeps everything else, so give again only the tensors that change.
  KernelCase& shape(std::string descriptor) { return set(spec_.shape, std::move(descriptor)); }

  KernelCase& input(OperandKey key, Values values) {
    spec_.inputs.emplace_back(std::move(key), std::move(values));
    return *this;
  }
  // Without it, the fp64 reference is expected.
  KernelCase& expect(OperandKey key, Values values) {
    spec_.outputs.emplace_back(std::move(key), std::move(values));
    return *this;
  }
  // What the kernel is told to produce. Without it, what the expected values state.
  KernelCase& output_scaling(double scale, int zero_point) {
    return set(spec_.output_scaling, Scaling{{scale}, zero_point});
  }
  // A fused clamp, in stored units.
  KernelCase& clamp(int lowest, int highest) {
    return set(spec_.clamp, std::pair(lowest, highest));
  }

  // Expects what another variant gives.
  KernelCase& against(std::string variant) { return set(spec_.other_variant, std::move(variant)); }
  // In place of the derived limit. The names are those of tolerance_named.
  KernelCase& tolerance(Tolerance rule) { return set(spec_.tolerance, std::move(rule)); }
  KernelCase& tolerance(std::string name) { return set(spec_.tolerance, std::move(name)); }
  // Writes VARIANT.expected.npy beside VARIANT.actual.npy.
  KernelCase& dump(std::filesystem::path folder) { return set(spec_.dump, std::move(folder)); }

  [[nodiscard]] testing::AssertionResult run() const {
    const std::string report = runner_(spec_);
    return report.empty() ? testing::AssertionSuccess()
                          : testing::AssertionFailure() << '\n'
                                                        << report;
  }

 protected:
  using Runner = std::string (*)(const KernelCaseSpec&);
  KernelCase(std::string op, std::string shape, Runner runner)
      : spec_{std::move(op), std::move(shape)}, runner_(runner) {}

 private:
  template <class Field, class Value>
  KernelCase& set(Field& field, Value&& value) {
    field = std::forward<Value>(value);
    return *this;
  }

  KernelCaseSpec spec_;
  Runner runner_;
};

}  // namespace kg
#pragma GCC visibility pop
