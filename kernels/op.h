// An op is the mathematics; a problem is one shape of it. Between them they own the truth: the
// operands, the probes, the fp64 reference and the error that a correct kernel may have.
#pragma once
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kernels/arithmetic.h"
#include "kernels/descriptor.h"
#include "kernels/expectation.h"
#include "kernels/features.h"
#include "kernels/random.h"
#include "kernels/tensor.h"

namespace kg {

// Raised whenever a change to probes, seeds or limits would move the stored error figures.
inline constexpr int kProbesVersion = 1;

struct Operand {
  enum class Role : std::uint8_t { activation, constant };     // `prepare` sees constants only.
  enum class Channels : std::uint8_t { none, image, filter };  // What a Layout rearranges.

  std::string name;
  Format format = f32;
  std::vector<Index> dims = {};  // Row-major. Empty if this problem has no such operand.
  Role role = Role::activation;
  Channels channels = Channels::none;
  Index row_stride = 0;  // Between rows of the last dimension; 0 for dense.

  Index size() const { return dims.empty() ? 0 : product(dims); }
};

struct Signature {
  std::vector<Operand> inputs;
  Operand output;
};

// real = scale * (stored - zero point). Per-channel scales are operands.
struct Quantization {
  int input_zero = 0;
  int weight_zero = 0;
  int output_zero = 0;
  float input_scale = 1;
  float output_scale = 1;
  float weight_scale = 1;    // Of the second operand of add and multiply.
  bool per_channel = false;  // If false, every channel holds the same scale.
  int lowest = 0;            // The stored output's range, narrowed by any fused activation.
  int highest = 0;
};

struct Inputs {
  std::vector<Tensor> tensors;  // Dense, in the order of Signature::inputs.
  Quantization quantization = {};
};

// Real numbers for each input of a Signature with floating-point types.
using Reals = std::vector<std::vector<double>>;

// A kind of input, designed to make some faults visible.
struct Probe {
  std::string name;
  bool drift = false;  // Its error is stored and gated.
  int rounds = 1;      // How many different draws it needs.
};

class Problem {
 public:
  virtual ~Problem() = default;

  // Canonical: equal problems give equal text, which parses back to the same problem.
  virtual std::string text() const = 0;
  // The Shape of the op, as its variants see it.
  virtual const void* shape() const = 0;
  virtual Features features() const = 0;
  virtual Signature signature(const Numerics& numerics) const = 0;
  // Useful arithmetic operations in one call.
  virtual double operations() const = 0;
  // The fewest that an algorithm with this arithmetic needs.
  virtual double least_operations(const Arithmetic&) const { return operations(); }
  // Elements that the reference holds besides the operands.
  virtual double scratch_elements() const { return 0; }

  // The first is ordinary data, which is also what gets timed.
  virtual std::vector<Probe> probes(const Numerics& numerics) const = 0;
  virtual Inputs draw(const Probe& probe, int round, const Numerics& numerics,
                      const Random& random) const = 0;
  virtual Expectation reference(const Probe& probe, const Inputs& inputs,
                                const Numerics& numerics) const = 0;

  // The result in fp64, on numbers that no format has rounded.
  virtual std::vector<double> evaluate(const Reals& reals) const;

  // The same numbers in a variant's formats: rounded or, for integer variants, quantized.
  virtual Inputs convert(const Reals& reals, const Numerics& numerics) const;
  // Completes quantized inputs, given their zero points, the input's and the output's scale, and
  // the scale of the weights or of each channel of them.
  virtual void apply_scales(const std::vector<double>& /*weight_scales*/, const Numerics&,
                            Inputs&) const {}

  // Descriptors of similar but simpler problems, boldest first. They need not all be valid.
  virtual std::vector<std::string> simpler() const { return {}; }
};

struct Op {
  const char* name;
  // Throws InputError. A `batch` other than 0 replaces the batch size.
  std::unique_ptr<Problem> (*parse)(Descriptor& descriptor, Index batch);
  // The designed sweep for seed 0, and fresh shapes of the same kinds for any other.
  std::vector<std::string> (*edges)(std::uint64_t seed);
};

// Also refuses attributes that the op does not know.
std::unique_ptr<Problem> parse_problem(const Op& op, std::string_view text, Index batch = 0);

}  // namespace kg
