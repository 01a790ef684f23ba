// cuBLASLt as the fp16 matmul peer, with the fastest algorithm that its heuristic offers.
// It is column-major, so it is asked for C' = B' A', which is the same memory.
#include <cublasLt.h>
#include <fmt/format.h>

#include <memory>

#include "cuda/cuda_device.h"
#include "kernels/ops/matmul.h"

namespace kg {
namespace {

constexpr std::uint64_t kMostWorkspace = 32U << 20U;
constexpr int kMostAlgorithms = 8;

void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS)
    throw std::runtime_error(fmt::format("cuBLASLt: {}", cublasLtGetStatusString(status)));
}

cublasLtHandle_t library() {
  static cublasLtHandle_t handle = nullptr;
  if (handle == nullptr) check(cublasLtCreate(&handle));
  return handle;
}

// Of a stored row-major matrix, or a batch of them.
cublasLtMatrixLayoutOpaque_t layout(Index rows, Index columns, bool transposed, Index pitch,
                                    Index batches, Index step) {
  cublasLtMatrixLayoutOpaque_t layout{};
  check(cublasLtMatrixLayoutInit(&layout, CUDA_R_16F, transposed ? rows : columns,
                                 transposed ? columns : rows, pitch));
  const auto count = static_cast<std::int32_t>(batches);
  check(cublasLtMatrixLayoutSetAttribute(&layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, &count,
                                         sizeof count));
  check(cublasLtMatrixLayoutSetAttribute(&layout, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET,
                                         &step, sizeof step));
  return layout;
}

class Call {
 public:
  Call(const MatMulShape& s, const Half* bias, Context& context)
      : a_(layout(s.m, s.k, s.transpose_a, s.lda, s.batches(),
                  product(s.a_batch) == 1 ? 0 : s.a_step())),
        b_(layout(s.k, s.n, s.transpose_b, s.ldb, s.batches(),
                  product(s.b_batch) == 1 ? 0 : s.b_step())),
        c_(layout(s.m, s.n, false, s.ldc, s.batches(), s.c_step())),
        stream_(stream_of(context)) {
    check(cublasLtMatmulDescInit(&operation_, CUBLAS_COMPUTE_32F, CUDA_R_32F));
    set(CUBLASLT_MATMUL_DESC_TRANSA, s.transpose_b ? CUBLAS_OP_T : CUBLAS_OP_N);
    set(CUBLASLT_MATMUL_DESC_TRANSB, s.transpose_a ? CUBLAS_OP_T : CUBLAS_OP_N);
    if (bias != nullptr) {
      set(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_BIAS);
      set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, static_cast<const void*>(bias));
    }
    choose_algorithm(context);
  }

  void run(const Half* a, const Half* b, Half* c) {
    const float one = 1;
    const float zero = 0;
    check(cublasLtMatmul(library(), &operation_, &one, b, &b_, a, &a_, &zero, c, &c_, c, &c_,
                         &chosen_.algo, workspace_, chosen_.workspaceSize, stream_));
  }

 private:
  template <class T>
  void set(cublasLtMatmulDescAttributes_t attribute, T value) {
    check(cublasLtMatmulDescSetAttribute(&operation_, attribute, static_cast<const void*>(&value),
                                         sizeof(T)));
  }

  void choose_algorithm(Context& context) {
    cublasLtMatmulPreferenceOpaque_t preference{};
    check(cublasLtMatmulPreferenceInit(&preference));
    check(cublasLtMatmulPreferenceSetAttribute(&preference,
                                               CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
                                               &kMostWorkspace, sizeof kMostWorkspace));
    // The other ways to split K keep partial sums in fp16.
    const std::uint32_t reduction = CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE;
    check(cublasLtMatmulPreferenceSetAttribute(
        &preference, CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, &reduction, sizeof reduction));
    std::array<cublasLtMatmulHeuristicResult_t, kMostAlgorithms> offers{};
    int count = 0;
    check(cublasLtMatmulAlgoGetHeuristic(library(), &operation_, &b_, &a_, &c_, &c_, &preference,
                                         kMostAlgorithms, offers.data(), &count));
    chosen_ = offers.at(context.choose(count));
    workspace_ = context.workspace<char>(static_cast<Index>(chosen_.workspaceSize));
  }

  cublasLtMatrixLayoutOpaque_t a_, b_, c_;
  cudaStream_t stream_;
  cublasLtMatmulDescOpaque_t operation_{};
  cublasLtMatmulHeuristicResult_t chosen_{};
  void* workspace_ = nullptr;
};

const char* refusal(const MatMulShape& shape) {
  const Index batches = shape.batches();
  for (const Index matrices : {product(shape.a_batch), product(shape.b_batch)}) {
    if (matrices != 1 && matrices != batches)
      return "cuBLASLt broadcasts a whole operand or none of it";
  }
  return batches > 65535 ? "cuBLASLt takes at most 65,535 batches" : nullptr;
}

const Registration kCublasLt = Variant<MatMul, Half>{
    .name = "f16_cublaslt",
    .target = cuda,
    .peer = true,
    .arithmetic = {.truncating = true},
    .supports = batches | transposes | strides | bias,
    .needs = {.alignment = 256},  // What its heuristic assumes.
    .rejects = refusal,
    .prepare = [](auto& constants, Context& context) {
      const auto call = std::make_shared<Call>(constants.shape, constants.bias, context);
      return [call](auto& x) { call->run(x.a, x.b, x.c); };
    }};

}  // namespace
}  // namespace kg
