// A whole op from its reference alone. It gets probes, an edge sweep and a generic limit:
//
//   constexpr kg::OpDefinition kScale{.name = "scale", .sizes = "rows x columns", ...};
//   static const kg::Registration plain = kg::Variant<kg::CustomOp<kScale>, float>{...};
#pragma once
#include <span>

#include <kernelgate/variant.h>

#pragma GCC visibility push(default)
namespace kg {

// The numbers of a descriptor such as `128x64,eps=0.001`, and its attributes.
struct Sizes : std::vector<Index> {
  using std::vector<Index>::vector;
  // Implicit, since most sizes have no attribute.
  Sizes(std::vector<Index> numbers) : std::vector<Index>(std::move(numbers)) {}

  // Throws std::invalid_argument if the op has none of that name.
  double attribute(std::string_view name) const;

  std::vector<std::pair<std::string, double>> attributes = {};  // All that the op has.
};

// Make it `constexpr`, since CustomOp takes it as a template argument.
struct OpDefinition {
  const char* name;  // In lower case.
  // What a descriptor such as `128x64` means, joined by " x ".
  const char* sizes;
  // Formats may be left out: constants take the variant's weight type, indices int32, and the rest
  // the variant's input or output type. One that is given as s8, u8 or s32 stays so.
  Signature (*operands)(const Sizes& sizes);
  // Writes the dense output or, if there are several, each after the one before.
  void (*reference)(const Sizes& sizes, const Reals& inputs, std::span<double> output);
  // Optional. Maps a draw of unit variance into the domain of an input, such as that of a log.
  // An input gets harsh data only if this leaves its draws as they are.
  double (*domain)(std::size_t input, double draw) = nullptr;
  // Optional. Arithmetic operations in a call; one for each output if not given.
  double (*operations)(const Sizes& sizes) = nullptr;
  // Raise it when a change to the definition moves the stored error figures.
  int probes_version = 1;
  // Optional. Names with their values, as in "eps=1e-5|0.001 causal=0|1". The first value is the
  // default, and the sweep tries them all. A descriptor may give any other.
  const char* attributes = "";
  // Optional. Why the op is not defined for these positive sizes, or null.
  const char* (*rejects)(const Sizes& sizes) = nullptr;
  // Each output must be the reference's, rounded once to its type.
  bool exact = false;
  // Optional. Gets the generic sigma of each output, in the reference's order, and may change it.
  void (*limit)(const Sizes& sizes, const Reals& inputs, std::span<const double> output,
                const Arithmetic& arithmetic, std::span<double> sigmas) = nullptr;
};

// The parts of the Op that CustomOp makes.
std::unique_ptr<Problem> parse_custom(const OpDefinition& op, Descriptor& descriptor, Index batch);
std::vector<std::string> custom_edges(const OpDefinition& op, std::uint64_t seed);
std::vector<Edge> further_custom_edges(const OpDefinition& op, std::uint64_t seed);

// The op of a definition, as a Variant names it.
template <const OpDefinition& kDefinition>
struct CustomOp {
#ifdef __FAST_MATH__
  static_assert(kDefinition.name == nullptr,
                "an op's reference cannot take -ffast-math: compile this file with -fno-fast-math");
#endif
  using Shape = Sizes;

  template <class X, class W, class Y>
  struct Args {
    static_assert(!std::is_integral_v<X> && !std::is_integral_v<W> && !std::is_integral_v<Y>,
                  "a custom op's variant names floating-point types: its definition gives integer "
                  "operands theirs");
    static_assert(!BlockType<W>, "a custom op takes no blocks");

    Args(const Shape& sizes, const Binding& binding)
        : shape(sizes),
          output(static_cast<Y*>(binding.output)),
          inputs_(binding.inputs),
          more_outputs_(binding.more_outputs) {}
    // By position among the operands.
    const X* input(std::size_t position) const { return static_cast<const X*>(inputs_[position]); }
    const W* constant(std::size_t position) const {
      return static_cast<const W*>(inputs_[position]);
    }
    const std::int32_t* indices(std::size_t position) const {
      return static_cast<const std::int32_t*>(inputs_[position]);
    }
    // By position among Signature::more_outputs.
    Y* more_output(std::size_t position) const { return static_cast<Y*>(more_outputs_[position]); }

    const Shape& shape;
    Y* output;

   private:
    std::vector<const void*> inputs_;
    std::vector<void*> more_outputs_;
  };

  static const Op& op() {
    static constexpr Op kOp{
        kDefinition.name,
        [](Descriptor& descriptor, Index batch) {
          return parse_custom(kDefinition, descriptor, batch);
        },
        [](std::uint64_t seed) { return custom_edges(kDefinition, seed); },
        kDefinition.probes_version,
        {},
        [](std::uint64_t seed) { return further_custom_edges(kDefinition, seed); }};
    return kOp;
  }
};

}  // namespace kg
#pragma GCC visibility pop
