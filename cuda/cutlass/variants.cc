#include <kernelgate/ops/matmul.h>

#include "cuda/cutlass/gemm.h"

namespace kg::gpu {
namespace {

std::string unavailable_reason(std::string_view target) {
  std::string no_gpu = why_cuda_is_unavailable(target);
  if (!no_gpu.empty()) return no_gpu;
  return cuda_device().architecture() == "sm_90" ? "" : "CUTLASS's kernel is built for sm_90 alone";
}

constexpr Target kHopper{cuda.name, unavailable_reason, cuda_device};

CutlassProblem problem_of(const MatMulShape& shape) {
  return {static_cast<int>(shape.m), static_cast<int>(shape.n), static_cast<int>(shape.k)};
}

template <class T>
Variant<MatMul, T> variant(const char* name) {
  return {.name = name,
          .target = kHopper,
          .arithmetic = {.truncating = true},
          .needs = {.alignment = 16},
          .rejects =
              [](const MatMulShape& shape) {
                return shape.n % kCutlassMultiple != 0 || shape.k % kCutlassMultiple != 0
                           ? "tensor copies need K and N in multiples of 8"
                           : nullptr;
              },
          .prepare =
              [](auto& constants, Context& context) {
                const CutlassProblem problem = problem_of(constants.shape);
                const int tile = context.choose(kCutlassTiles);
                void* workspace =
                    context.workspace<char>(CutlassGemm<T>::workspace_bytes(problem, tile));
                return [=, stream = stream_of(context)](auto& x) {
                  CutlassGemm<T>::launch(problem, tile, x.a, x.b, x.c, workspace, stream);
                };
              }};
}

const Registration kF16 = variant<Half>("f16_cutlass");
const Registration kBf16 = variant<BFloat16>("bf16_cutlass");

}  // namespace
}  // namespace kg::gpu
