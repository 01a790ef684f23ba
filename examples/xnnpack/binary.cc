// Add and multiply, with broadcasting.
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <vector>

#include "operator.h"

namespace {

const char* rejects(const kg::BinaryShape& s) {
  return s.c.size() > XNN_MAX_TENSOR_DIMS ? "too many dimensions" : nullptr;
}

template <class T>
Operator make_layer(auto create, const kg::Quantization& q) {
  if constexpr (std::is_integral_v<T>) {
    return Operator(create, q.input_zero, q.input_scale, q.weight_zero, q.weight_scale,
                    q.output_zero, q.output_scale, q.lowest, q.highest, kNoFlags);
  } else {
    return Operator(create, -kInfinity, kInfinity, kNoFlags);
  }
}

template <class Op, class T>
kg::Variant<Op, T> binary(const char* name, auto create, auto setup,
                          kg::Arithmetic arithmetic = {}) {
  return {.name = name,
          .peer = true,
          .arithmetic = arithmetic,
          .supports = kg::broadcasts,
          .needs = kExtraBytes,
          .rejects = rejects,
          .prepare = [=](auto& constants, auto&) {
            const Operator layer = make_layer<T>(create, constants.q);
            const std::vector<std::size_t> a(constants.shape.a.begin(), constants.shape.a.end());
            const std::vector<std::size_t> b(constants.shape.b.begin(), constants.shape.b.end());
            return [=](auto& x) {
              layer.run(setup, a.size(), a.data(), b.size(), b.data(), x.a, x.b, x.c);
            };
          }};
}

const kg::Registration kAdd = binary<kg::Add, float>("f32_xnnpack", xnn_create_add_nd_f32,
                                                     xnn_setup_add_nd_f32, kClampedFloat);

const kg::Registration kMultiply = binary<kg::Multiply, float>(
    "f32_xnnpack", xnn_create_multiply_nd_f32, xnn_setup_multiply_nd_f32, kClampedFloat);

const kg::Registration kAddInt8 =
    binary<kg::Add, std::int8_t>("int8_xnnpack", xnn_create_add_nd_qs8, xnn_setup_add_nd_qs8,
                                 {.smallest_multiplier = 0x1p-10, .largest_multiplier = 256});

const kg::Registration kMultiplyInt8 = binary<kg::Multiply, std::int8_t>(
    "int8_xnnpack", xnn_create_multiply_nd_qs8, xnn_setup_multiply_nd_qs8,
    {.smallest_multiplier = 0x1p-16, .largest_multiplier = 256});

}  // namespace
