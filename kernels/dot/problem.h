// What matmul, conv and deconv share: their probes, their reference and their limit.
#pragma once
#include <utility>

#include <kernelgate/op.h>
#include <kernelgate/ops/epilogue.h>

#include "kernels/dot/lowering.h"

namespace kg {

struct DotGeometry {
  Operand input, weights, output;  // Names, dimensions and strides; the formats are filled in.
  Epilogue epilogue;
  Index channels = 1;  // Of the output; its innermost dimension.
  Index taps = 1;      // Input pixels (for matmul, rows) that a typical output reads.
  Index run = 1;       // Channels that it reads from each.
  Index longest = 1;   // The most terms that any output has.
  // Input channel c of pixel p in an image is at p * channel count + c, unless transposed.
  Index input_channels = 1;
  Index input_channel_step = 1;

  Index typical_depth() const { return taps * run; }
};

class DotProblem : public Problem {
 public:
  Signature signature(const Numerics& numerics) const final;
  std::vector<Probe> probes(const Numerics& numerics) const final;
  Inputs draw(const Probe& probe, int round, const Numerics& numerics,
              const Random& random) const final;
  Expectation reference(const Probe& probe, const Inputs& inputs,
                        const Numerics& numerics) const override;
  std::vector<double> evaluate(const Reals& reals) const final;
  Inputs convert(const Reals& reals, const Numerics& numerics) const final;
  void apply_scales(const std::vector<double>& weight_scales, const Numerics& numerics,
                    Inputs& inputs) const final;

 protected:
  explicit DotProblem(DotGeometry geometry);

  // Over dense operands, whatever strides the problem has.
  virtual Lowering dense_lowering() const = 0;

 private:
  void allow_worst_case(const Inputs& inputs, const Numerics& numerics,
                        Expectation& expected) const;

  DotGeometry geometry_;
};

}  // namespace kg
