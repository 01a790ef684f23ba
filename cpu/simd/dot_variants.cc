// Matmul, conv and deconv on Highway, in fp32 and int8, for each instruction set.
#include <memory>

#include "cpu/simd/packed_product.h"
#include "kernels/ops/conv.h"
#include "kernels/ops/matmul.h"

namespace kg::simd {
namespace {

template <class OpType, class Input, class Sum>
void add(const std::string& precision, const Target& target, MicroKernels<Input, Sum> (*kernels)(),
         const Arithmetic& arithmetic) {
  using Packed = PackedProduct<Input>;
  [[maybe_unused]] const Registration registration =
      Variant<OpType, Input, typename Packed::Weight, Input>{
          .name = precision + "_" + target.name,
          .target = target,
          .arithmetic = arithmetic,
          .supports = every_shape,
          .prepare = [kernels](auto& constants, Context& context) {
            const auto packed = std::make_shared<Packed>(kernels(), lower(constants.shape),
                                                         constants.shape.epilogue,
                                                         constants.weights(), constants, context);
            return [packed](auto& x) { packed->run(x.input(), x.output()); };
          }};
}

template <class... OpTypes>
bool add_all() {
  for (const InstructionSet& set : instruction_sets()) {
    if (set.has_own_f32) (add<OpTypes>("f32", set.target, set.f32, {}), ...);
    (add<OpTypes>("int8", set.target, set.int8, {.rounding = Rounding::half_even}), ...);
  }
  return true;
}

[[maybe_unused]] const bool kRegistered = add_all<MatMul, Conv, Deconv>();

}  // namespace
}  // namespace kg::simd
