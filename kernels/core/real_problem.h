// A problem that is defined on real numbers. This class quantizes its integer tensors, each with
// one scale and zero point, and turns its limit into steps.
#pragma once
#include <kernelgate/draw.h>

namespace kg {

class RealProblem : public Problem {
 public:
  Features features() const override { return {}; }
  double operations() const override { return static_cast<double>(signature({}).output.size()); }
  double scratch_elements() const override;

  std::vector<Probe> probes(const Numerics& numerics) const final;
  Inputs draw(const Probe& probe, int round, const Numerics& numerics,
              const Random& random) const final;
  Expectation reference(const Probe& probe, const Inputs& inputs,
                        const Numerics& numerics) const final;
  Inputs convert(const Reals& reals, const Numerics& numerics) const final;
  void apply_scales(const std::vector<double>& weight_scales, const Numerics& numerics,
                    Inputs& inputs) const final;

 protected:
  // For variants with no integer tensor. The first is "normal".
  virtual std::vector<Probe> float_probes() const = 0;
  // Element i of an input. This class knows "normal", "negative", "non_finite" and
  // "every_magnitude", which in 65,536 elements takes every value of a 16-bit format.
  virtual double value(const Draw& draw, std::size_t input, const Random& random, Index i) const;
  // By default, `value` for each element.
  virtual Tensor draw_input(const Draw& draw, std::size_t input) const;
  virtual Expectation expect(const Reals& inputs, const Arithmetic& arithmetic) const = 0;
  // Whether all its tensors share one scale and zero point. Otherwise a second input has the
  // weights'.
  virtual bool keeps_quantization() const { return false; }
  // Whether output i depends only on element i of each input. Then `expect` may get a sample of
  // them.
  virtual bool is_elementwise() const { return false; }
  // Whether an integer kernel rescales one integer, of the product of its inputs' scales.
  virtual bool has_one_multiplier() const { return false; }

 private:
  std::vector<Index> positions_for(const Probe& probe) const;
  Reals reals_of(const Inputs& inputs, const Numerics& numerics,
                 const std::vector<Index>& positions) const;
  Inputs draw_quantized(const Draw& draw, const std::vector<Index>& positions) const;
  void cover_output(const Numerics& numerics, double share, const std::vector<Index>& positions,
                    Inputs& inputs) const;
  std::vector<double> rescaled_steps(const Inputs& inputs) const;
};

// Adds one output. Where it is not finite, or depends on an input that is not, it has no room for
// error, unless the variant leaves such outputs unspecified.
void add_output(double value, double sigma, bool inputs_are_finite, const Arithmetic& arithmetic,
                Expectation& expected);

}  // namespace kg
