// An op is the mathematics; a problem is one shape of it. Between them they own the truth: the
// operands, the probes, the fp64 reference and the error that a correct kernel may have.
#pragma once
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <kernelgate/arithmetic.h>
#include <kernelgate/descriptor.h>
#include <kernelgate/expectation.h>
#include <kernelgate/features.h>
#include <kernelgate/random.h>
#include <kernelgate/tensor.h>

#pragma GCC visibility push(default)
namespace kg {

// A tensor that a kernel reads or writes.
struct Operand {
  // Of an input.
  enum class Role : std::uint8_t {
    activation,  // Changes from call to call.
    constant,    // Such as weights. These are all that `prepare` sees.
    index,       // Changes from call to call, and holds int32 from 0 up to, but not including,
                 // `index_end`.
  };
  enum class Channels : std::uint8_t { none, image, filter };  // What a Layout rearranges.

  std::string name;
  Format format = f32;
  std::vector<Index> dims = {};  // Row-major. Empty if this problem has no such operand.
  Role role = Role::activation;
  Channels channels = Channels::none;
  Index row_stride = 0;  // Elements between rows of the last dimension; 0 for dense.
  Index index_end = 0;
  // Of an output: the name of an activation with the same format and dimensions, whose memory it
  // takes. That input is then in-out: the harness gives it its values again before a call.
  std::string aliases = {};
  const BlockFormat* blocks =
      nullptr;  // If it is stored in blocks, which `format` is decoded from.

  // In elements.
  Index size() const { return dims.empty() ? 0 : product(dims); }
};

// All the operands of a problem. Their names differ.
struct Signature {
  std::vector<Operand> inputs;
  Operand output;  // The first. The signal-to-noise ratio is of this one.
  std::vector<Operand> more_outputs = {};

  // `output`, then `more_outputs`.
  std::vector<Operand> outputs() const;
};

// `signature`, with the formats that the variant's `types` give to single operands. An op that
// lets variants do so returns its signature through this.
Signature with_operand_types(Signature signature, const Numerics& numerics);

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

// The data of one call.
struct Inputs {
  std::vector<Tensor> tensors;  // Dense, in the order of Signature::inputs.
  Quantization quantization = {};
  // The harness fills this for an input that is stored in blocks, and puts what they decode to in
  // `tensors`. By the input's position; empty if no input is.
  std::vector<Tensor> blocks = {};
};

// Real numbers for each input of a Signature with floating-point types.
using Reals = std::vector<std::vector<double>>;

// A kind of input, designed to make some faults visible.
struct Probe {
  std::string name;    // It seeds the data, and is stored with their figures.
  bool drift = false;  // Its error is stored and gated.
  int rounds = 1;      // How many different draws it needs.
  // The data are not random, so rounding errors may add up, and the limit must allow for that.
  bool worst_case = false;
  bool brief = false;  // A brief check takes up to two draws of it, besides the first probe.
  // Set in a brief check of a large output. The reference may then give only some of its elements.
  bool sampled = false;
};

// One number that describes a problem: a length, a window's stride, or a flag.
struct NamedSize {
  std::string name;
  Index value = 1;
  // For a length, the power of two past which `long_axes` takes it. Otherwise 0.
  Index reach = 0;
};

// Every length is taken past the first, and those that are cheap to check past the others.
inline constexpr Index kLongAxis = Index{1} << 16, kLongerAxis = Index{1} << 20,
                       kLongestAxis = Index{1} << 23;

// A shape of a sweep.
struct Edge {
  std::string text;
  bool is_brief = false;  // It is large, so it gets few probes and guards.
};

// One shape of an op. It never changes, and knows no variant.
class Problem {
 public:
  virtual ~Problem() = default;

  // Canonical: equal problems give equal text, which parses back to the same problem.
  virtual std::string text() const = 0;
  // The Shape of the op, as its variants see it.
  virtual const void* shape() const = 0;
  // What a variant must support to be given this problem.
  virtual Features features() const = 0;
  // The operands, in a variant's formats. Their dimensions do not depend on those formats.
  virtual Signature signature(const Numerics& numerics) const = 0;
  // Useful arithmetic operations in one call.
  virtual double operations() const = 0;
  // The fewest that an algorithm with this arithmetic needs.
  virtual double least_operations(const Arithmetic&) const { return operations(); }
  // Elements that the reference holds besides the operands.
  virtual double scratch_elements() const { return 0; }

  // The first is ordinary data, which is also what gets timed.
  virtual std::vector<Probe> probes(const Numerics& numerics) const = 0;
  // Valid inputs of that kind: a tensor for each input of the signature, empty if it is absent.
  // They depend on the arguments alone. All data that a kernel ever sees come from here, so
  // `round` may pass the probe's `rounds`.
  virtual Inputs draw(const Probe& probe, int round, const Numerics& numerics,
                      const Random& random) const = 0;
  // What a correct kernel with these numerics makes of `inputs` in its first output, and how far
  // it may be from that. A probe with no name stands for any ordinary data.
  virtual Expectation reference(const Probe& probe, const Inputs& inputs,
                                const Numerics& numerics) const = 0;
  // The same for each output in turn. An op with more than one overrides this too.
  virtual std::vector<Expectation> references(const Probe& probe, const Inputs& inputs,
                                              const Numerics& numerics) const;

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

  // With the same names for every problem of the op. A sweep is fitted to a variant through these.
  virtual std::vector<NamedSize> sizes() const { return {}; }
  // The descriptor of this problem with other values for them. It need not be valid.
  virtual std::string resized(std::span<const Index> /*values*/) const { return text(); }
};

// An operation. One object stands for it, and lives as long as the program.
struct Op {
  const char* name;  // In lower case.
  // Throws InputError. A `batch` other than 0 replaces the batch size.
  std::unique_ptr<Problem> (*parse)(Descriptor& descriptor, Index batch);
  // The designed sweep for seed 0, and fresh shapes of the same kinds for any other.
  std::vector<std::string> (*edges)(std::uint64_t seed);
  // Raise it when a change to its probes, seeds or limit moves its stored error figures. Gates
  // then report its cases as new, and not as drift.
  int probes_version = 1;
  // Of own_feature(0), own_feature(1) and so on.
  std::span<const char* const> feature_names = {};
  // Optional. Shapes that are held to their limits, and stay out of the stored error figures. So
  // they can grow without touching a baseline, and a huge one does not outweigh the rest.
  std::vector<Edge> (*further_edges)(std::uint64_t seed) = nullptr;
};

// Also reads `inplace`, and `row_pad=N`, which any op takes: each activation and output with two
// dimensions or more then has N unused elements after each row. Throws InputError, also for
// attributes that the op does not know.
std::unique_ptr<Problem> parse_problem(const Op& op, std::string_view text, Index batch = 0);

// The op's edges, and a few of them again with padded rows.
std::vector<std::string> edge_sweep(const Op& op, std::uint64_t seed);

}  // namespace kg
#pragma GCC visibility pop
