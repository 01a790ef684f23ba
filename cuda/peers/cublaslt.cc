// cuBLASLt as the matmul peer, with the fastest algorithm that its heuristic offers.
// It is column-major, so it is asked for C' = B' A', which is the same memory.
#include <cublasLt.h>

#include <dlfcn.h>
#include <fmt/format.h>

#include <memory>

#include <kernelgate/cuda.h>
#include <kernelgate/ops/matmul.h>

#include "cuda/peers/declarations.h"
#include "cuda/staging.h"

namespace kg {
namespace {

constexpr std::uint64_t kMostWorkspace = 32U << 20U;
constexpr int kMostAlgorithms = 16;

std::string library_name() { return fmt::format("libcublasLt.so.{}", CUBLAS_VER_MAJOR); }

// Linked in the usual way, the library would add a tenth of a second to every start of this suite.
void* shared_object() {
  static void* const library = dlopen(library_name().c_str(), RTLD_NOW);
  return library;
}

std::string unavailable_reason(std::string_view target) {
  std::string no_gpu = why_cuda_is_unavailable(target);
  if (!no_gpu.empty()) return no_gpu;
  return shared_object() != nullptr ? "" : library_name() + " is not installed";
}

constexpr Target kWithCublasLt{cuda.name, unavailable_reason, cuda_device};

template <class Function>
Function* loaded(const char* name) {
  void* function = dlsym(shared_object(), name);
  if (function == nullptr)
    throw std::runtime_error(fmt::format("{} lacks {}", library_name(), name));
  return reinterpret_cast<Function*>(function);
}
#define KG_LT(name) loaded<decltype(cublasLt##name)>("cublasLt" #name)

void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS)
    throw std::runtime_error(fmt::format("cuBLASLt: {}", KG_LT(GetStatusString)(status)));
}

cublasLtHandle_t library() {
  static cublasLtHandle_t handle = nullptr;
  if (handle == nullptr) check(KG_LT(Create)(&handle));
  return handle;
}

struct Mode {
  cudaDataType_t operands, result;
  cublasComputeType_t compute = CUBLAS_COMPUTE_32F;

  bool is_integer() const { return result == CUDA_R_32I; }
};

// Of a stored row-major matrix, or a batch of them.
cublasLtMatrixLayoutOpaque_t layout(cudaDataType_t type, Index rows, Index columns, bool transposed,
                                    Index pitch, Index batches, Index step) {
  cublasLtMatrixLayoutOpaque_t layout{};
  check(KG_LT(MatrixLayoutInit_internal)(&layout, sizeof layout, type, transposed ? rows : columns,
                                         transposed ? columns : rows, pitch));
  const auto count = static_cast<std::int32_t>(batches);
  check(KG_LT(MatrixLayoutSetAttribute)(&layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, &count,
                                        sizeof count));
  check(KG_LT(MatrixLayoutSetAttribute)(&layout, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, &step,
                                        sizeof step));
  return layout;
}

class Call {
 public:
  Call(const MatMulShape& s, const Mode& mode, const void* bias)
      : mode_(mode),
        a_(layout(mode.operands, s.m, s.k, s.transpose_a, s.lda, s.batches(),
                  product(s.a_batch) == 1 ? 0 : s.a_step())),
        b_(layout(mode.operands, s.k, s.n, s.transpose_b, s.ldb, s.batches(),
                  product(s.b_batch) == 1 ? 0 : s.b_step())),
        c_(layout(mode.result, s.m, s.n, false, s.ldc, s.batches(), s.c_step())) {
    check(KG_LT(MatmulDescInit_internal)(&operation_, sizeof operation_, mode.compute,
                                         mode.is_integer() ? CUDA_R_32I : CUDA_R_32F));
    set(CUBLASLT_MATMUL_DESC_TRANSA, s.transpose_b ? CUBLAS_OP_T : CUBLAS_OP_N);
    set(CUBLASLT_MATMUL_DESC_TRANSB, s.transpose_a ? CUBLAS_OP_T : CUBLAS_OP_N);
    if (bias != nullptr) {
      set(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_BIAS);
      set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias);
    }
  }

  // What the heuristic offers, best first. There may be none.
  std::vector<cublasLtMatmulHeuristicResult_t> algorithms() {
    cublasLtMatmulPreferenceOpaque_t preference{};
    check(KG_LT(MatmulPreferenceInit_internal)(&preference, sizeof preference));
    check(KG_LT(MatmulPreferenceSetAttribute)(&preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
                                              &kMostWorkspace, sizeof kMostWorkspace));
    // The other ways to split K keep partial sums in the output's type.
    const std::uint32_t reduction = CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE;
    check(KG_LT(MatmulPreferenceSetAttribute)(
        &preference, CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, &reduction, sizeof reduction));
    std::vector<cublasLtMatmulHeuristicResult_t> offers(kMostAlgorithms);
    int count = 0;
    const cublasStatus_t status =
        KG_LT(MatmulAlgoGetHeuristic)(library(), &operation_, &b_, &a_, &c_, &c_, &preference,
                                      kMostAlgorithms, offers.data(), &count);
    if (status == CUBLAS_STATUS_NOT_SUPPORTED) return {};
    check(status);
    offers.resize(count);
    return offers;
  }

  void choose_algorithm(Context& context) {
    const auto offers = algorithms();
    chosen_ = offers.at(context.choose(static_cast<int>(offers.size())));
    workspace_ = context.workspace<char>(static_cast<Index>(chosen_.workspaceSize));
    stream_ = stream_of(context);
  }

  void run(const void* a, const void* b, void* c) {
    const std::int32_t one = mode_.is_integer() ? 1 : std::bit_cast<std::int32_t>(1.0F);
    const std::int32_t zero = 0;
    check(KG_LT(Matmul)(library(), &operation_, &one, b, &b_, a, &a_, &zero, c, &c_, c, &c_,
                        &chosen_.algo, workspace_, chosen_.workspaceSize, stream_));
  }

 private:
  template <class T>
  void set(cublasLtMatmulDescAttributes_t attribute, T value) {
    check(KG_LT(MatmulDescSetAttribute)(&operation_, attribute, static_cast<const void*>(&value),
                                        sizeof(T)));
  }

  Mode mode_;
  cublasLtMatrixLayoutOpaque_t a_, b_, c_;
  cublasLtMatmulDescOpaque_t operation_{};
  cublasLtMatmulHeuristicResult_t chosen_{};
  void* workspace_ = nullptr;
  cudaStream_t stream_ = nullptr;
};

constexpr Needs kAsItsHeuristicAssumes{.alignment = 256};

const char* refusal(const MatMulShape& shape, const Mode& mode) {
  const Index batches = shape.batches();
  for (const Index matrices : {product(shape.a_batch), product(shape.b_batch)}) {
    if (matrices != 1 && matrices != batches)
      return "cuBLASLt broadcasts a whole operand or none of it";
  }
  if (batches > 65535) return "cuBLASLt takes at most 65,535 batches";
  if (!unavailable_reason(cuda.name).empty()) return nullptr;
  // The heuristic goes by the alignment of the bias, and does not read it.
  alignas(kAsItsHeuristicAssumes.alignment) static const char kAnyBias = 0;
  return Call(shape, mode, shape.epilogue.bias ? &kAnyBias : nullptr).algorithms().empty()
             ? "cuBLASLt has no algorithm for it"
             : nullptr;
}

template <class T>
Variant<MatMul, T> floating(const char* name, Mode mode, Arithmetic arithmetic) {
  return {.name = name,
          .target = kWithCublasLt,
          .peer = true,
          .checks_every_candidate = false,
          .arithmetic = arithmetic,
          .supports = batches | transposes | strides | bias,
          .needs = kAsItsHeuristicAssumes,
          .rejects = [mode](const MatMulShape& shape) { return refusal(shape, mode); },
          .prepare =
              [mode](auto& constants, Context& context) {
                const auto call = std::make_shared<Call>(constants.shape, mode, constants.bias);
                call->choose_algorithm(context);
                return [call](auto& x) { call->run(x.a, x.b, x.c); };
              }};
}

const Registration kF16 =
    floating<Half>("f16_cublaslt", {CUDA_R_16F, CUDA_R_16F}, peers::cublaslt_16_bit(f16));
const Registration kBf16 =
    floating<BFloat16>("bf16_cublaslt", {CUDA_R_16BF, CUDA_R_16BF}, peers::cublaslt_16_bit(bf16));
const Registration kF32 = floating<float>("f32_cublaslt", {CUDA_R_32F, CUDA_R_32F}, {});
const Registration kTf32 =
    floating<float>("tf32_cublaslt", {CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F_FAST_TF32},
                    {.truncating = true, .operands = tf32});

constexpr Mode kIntegers{CUDA_R_8I, CUDA_R_32I, CUBLAS_COMPUTE_32I};

// Its integer kernels need both operands to run along K.
MatMulShape with_b_transposed(MatMulShape shape) {
  shape.transpose_b = true;
  shape.ldb = shape.k;
  return shape;
}

const Registration kInt8 = Variant<MatMul, std::int8_t, std::int8_t, std::int32_t>{
    .name = "int8_cublaslt",
    .target = kWithCublasLt,
    .peer = true,
    .checks_every_candidate = false,
    .arithmetic = {.symmetric = true},
    .needs = kAsItsHeuristicAssumes,
    .rejects =
        [](auto& s) {
          return s.k % 16 != 0 || s.n % 4 != 0
                     ? "cuBLASLt's int8 needs K in multiples of 16 and N of 4"
                     : refusal(with_b_transposed(s), kIntegers);
        },
    .prepare =
        [](auto& constants, Context& context) {
          const MatMulShape s = with_b_transposed(constants.shape);
          const auto b = gpu::download<std::int8_t>(context, constants.b, s.k * s.n);
          std::vector<std::int8_t> transposed(b.size());
          for (Index i = 0; i < std::ssize(b); ++i) transposed[i % s.n * s.k + i / s.n] = b[i];
          const auto call = std::make_shared<Call>(s, kIntegers, nullptr);
          call->choose_algorithm(context);
          return [call, weights = gpu::upload(context, transposed)](auto& x) {
            call->run(x.a, weights, x.c);
          };
        }};

}  // namespace
}  // namespace kg
