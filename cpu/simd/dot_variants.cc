// Matmul, conv and deconv on Highway, in fp32 and int8, for each instruction set.
#include <memory>

#include "cpu/simd/packed_product.h"
#include "kernels/ops/conv.h"
#include "kernels/ops/matmul.h"

namespace kg::simd {
namespace {

template <class OpType, class Input, class Sum>
void add(const std::string& precision, const Build<Input, Sum>& build,
         const Arithmetic& arithmetic) {
  using Packed = PackedProduct<Input>;
  [[maybe_unused]] const Registration registration =
      Variant<OpType, Input, typename Packed::Weight, Input>{
          .name = precision + "_" + build.target.name,
          .target = build.target,
          .arithmetic = arithmetic,
          .supports = every_shape,
          .prepare = [kernels = build.kernels](auto& constants, Context& context) {
            const auto packed = std::make_shared<Packed>(kernels(), lower(constants.shape),
                                                         constants.shape.epilogue,
                                                         constants.weights(), constants, context);
            return [packed](auto& x) { packed->run(x.input(), x.output()); };
          }};
}

template <class... OpTypes>
bool add_all() {
  for (const auto& build : f32_builds()) (add<OpTypes>("f32", build, {}), ...);
  for (const auto& build : int8_builds())
    (add<OpTypes>("int8", build, {.rounding = Rounding::half_even}), ...);
  return true;
}

[[maybe_unused]] const bool kRegistered = add_all<MatMul, Conv, Deconv>();

}  // namespace
}  // namespace kg::simd
