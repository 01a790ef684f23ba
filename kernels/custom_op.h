// A whole op from its reference alone. It gets probes, an edge sweep and a generic limit:
//
//   constexpr kg::OpDefinition kScale{.name = "scale", .sizes = "rows x columns", ...};
//   static const kg::Registration plain = kg::Variant<kg::CustomOp<kScale>, float>{...};
#pragma once
#include <span>

#include "kernels/variant.h"

#ifdef __FAST_MATH__
#error "an op's reference cannot take -ffast-math: compile this file with -fno-fast-math"
#endif

namespace kg {

using Sizes = std::vector<Index>;

struct OpDefinition {
  const char* name;
  // What a descriptor such as `128x64` means, joined by " x ". Any positive sizes must be valid.
  const char* sizes;
  // Formats may be left out: constants take the variant's weight type, and the rest its own.
  Signature (*operands)(const Sizes& sizes);
  void (*reference)(const Sizes& sizes, const Reals& inputs, std::span<double> output);
  // Optional. Maps a draw of unit variance into the domain of an input, such as that of a log.
  double (*domain)(std::size_t input, double draw) = nullptr;
  // Optional. Arithmetic operations in a call; one for each output if not given.
  double (*operations)(const Sizes& sizes) = nullptr;
};

std::unique_ptr<Problem> parse_custom(const OpDefinition& op, Descriptor& descriptor, Index batch);
std::vector<std::string> custom_edges(const OpDefinition& op, std::uint64_t seed);

template <const OpDefinition& kDefinition>
struct CustomOp {
  using Shape = Sizes;

  template <class X, class W, class Y>
  struct Args {
    static_assert(!std::is_integral_v<X> && !std::is_integral_v<W> && !std::is_integral_v<Y>,
                  "a custom op takes floating-point tensors");

    Args(const Shape& sizes, const Binding& binding)
        : shape(sizes), output(static_cast<Y*>(binding.output)), inputs_(binding.inputs) {}
    // By position among the operands.
    const X* input(std::size_t position) const { return static_cast<const X*>(inputs_[position]); }
    const W* constant(std::size_t position) const {
      return static_cast<const W*>(inputs_[position]);
    }

    const Shape& shape;
    Y* output;

   private:
    std::vector<const void*> inputs_;
  };

  static const Op& op() {
    static constexpr Op kOp{kDefinition.name,
                            [](Descriptor& descriptor, Index batch) {
                              return parse_custom(kDefinition, descriptor, batch);
                            },
                            [](std::uint64_t seed) { return custom_edges(kDefinition, seed); }};
    return kOp;
  }
};

}  // namespace kg
