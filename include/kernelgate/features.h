// The optional parts of ops. A variant opts in through `.supports`, and the harness declines the
// problems that need anything else.
#pragma once
#include <array>

#pragma GCC visibility push(default)
namespace kg {

// A set of them.
struct Features {
  unsigned bits = 0;

  // The union.
  constexpr Features operator|(Features other) const { return {bits | other.bits}; }
  // The difference.
  constexpr Features without(Features other) const { return {bits & ~other.bits}; }
  // This set if `used`, and otherwise the empty one.
  constexpr Features when(bool used) const { return {used ? bits : 0}; }
  // Whether it holds all of `other`.
  constexpr bool has(Features other) const { return other.without(*this).bits == 0; }
};

// The names of the features below, by their bits.
inline constexpr std::array kFeatureNames{
    "batches",       "transposes",        "strides",  "volumes",    "bias",      "relu",
    "clamp",         "weight_zero_point", "averages", "broadcasts", "causality", "masks",
    "grouped_heads", "padded_rows",       "in_place", "fused_add"};

inline constexpr unsigned kFirstOwnFeatureBit = 16;
// A feature that one op defines for itself. `number` is below 16, and is the place of its name in
// Op::feature_names.
constexpr Features own_feature(unsigned number) { return {1U << (kFirstOwnFeatureBit + number)}; }

inline constexpr Features batches{1U << 0U};     // matmul: more than one product, broadcasting.
inline constexpr Features transposes{1U << 1U};  // matmul: A or B stored transposed.
inline constexpr Features strides{1U << 2U};     // Rows of wider matrices.
inline constexpr Features volumes{1U << 3U};     // conv and deconv in 3-D.
inline constexpr Features bias{1U << 4U};
inline constexpr Features relu{1U << 5U};
inline constexpr Features clamp{1U << 6U};
// Not a property of a problem: integer probes use asymmetric weights where it is supported.
inline constexpr Features weight_zero_point{1U << 7U};

inline constexpr Features averages{1U << 8U};    // pool: a mean, and not the maximum.
inline constexpr Features broadcasts{1U << 9U};  // add and multiply: operands of different shapes.
// attention
inline constexpr Features causality{1U << 10U}, masks{1U << 11U}, grouped_heads{1U << 12U};

// Any op but matmul, which has `strides`: rows further apart than they are long. The kernel asks
// for each operand's `row_stride`.
inline constexpr Features padded_rows{1U << 13U};
// Outputs that take the memory of inputs.
inline constexpr Features in_place{1U << 14U};
// matmul, conv and deconv: a tensor of the output's shape is added before the activation.
inline constexpr Features fused_add{1U << 15U};

// Of the dot products, apart from `fused_add` and `in_place`.
inline constexpr Features every_shape =
    batches | transposes | strides | volumes | bias | relu | clamp;

}  // namespace kg
#pragma GCC visibility pop
