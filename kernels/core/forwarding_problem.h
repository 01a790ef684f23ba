#pragma once
#include <kernelgate/op.h>

namespace kg {

// A problem that is another in all that it does not override.
class ForwardingProblem : public Problem {
 public:
  explicit ForwardingProblem(std::unique_ptr<Problem> inner) : inner_(std::move(inner)) {}

  std::string text() const override { return inner_->text(); }
  const void* shape() const override { return inner_->shape(); }
  Features features() const override { return inner_->features(); }
  Signature signature(const Numerics& numerics) const override {
    return inner_->signature(numerics);
  }
  double operations() const override { return inner_->operations(); }
  double least_operations(const Arithmetic& arithmetic) const override {
    return inner_->least_operations(arithmetic);
  }
  double scratch_elements() const override { return inner_->scratch_elements(); }
  std::vector<Probe> probes(const Numerics& numerics) const override {
    return inner_->probes(numerics);
  }
  Inputs draw(const Probe& probe, int round, const Numerics& numerics,
              const Random& random) const override {
    return inner_->draw(probe, round, numerics, random);
  }
  Expectation reference(const Probe& probe, const Inputs& inputs,
                        const Numerics& numerics) const override {
    return inner_->reference(probe, inputs, numerics);
  }
  std::vector<Expectation> references(const Probe& probe, const Inputs& inputs,
                                      const Numerics& numerics) const override {
    return inner_->references(probe, inputs, numerics);
  }
  std::vector<double> evaluate(const Reals& reals) const override {
    return inner_->evaluate(reals);
  }
  Inputs convert(const Reals& reals, const Numerics& numerics) const override {
    return inner_->convert(reals, numerics);
  }
  void apply_scales(const std::vector<double>& weight_scales, const Numerics& numerics,
                    Inputs& inputs) const override {
    inner_->apply_scales(weight_scales, numerics, inputs);
  }
  std::vector<std::string> simpler() const override { return inner_->simpler(); }
  std::vector<NamedSize> sizes() const override { return inner_->sizes(); }
  std::string resized(std::span<const Index> values) const override {
    return inner_->resized(values);
  }

 private:
  std::unique_ptr<Problem> inner_;
};

}  // namespace kg
