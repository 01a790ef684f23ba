// In the order that CUTLASS's headers need.
// clang-format off
#include <cute/tensor.hpp>
#include <cutlass/epilogue/collective/collective_builder.hpp>
#include <cutlass/gemm/collective/collective_builder.hpp>
#include <cutlass/gemm/kernel/gemm_universal.hpp>
#include <cutlass/gemm/device/gemm_universal_adapter.h>
// clang-format on

#include <stdexcept>

#include "cuda/cutlass/gemm.h"

// Under the name that CMakeLists.txt gives it.
extern "C" CUresult cuDriverGetVersion(int* version) {
  return cudaDriverGetVersion(version) == cudaSuccess ? CUDA_SUCCESS : CUDA_ERROR_UNKNOWN;
}

namespace kg::gpu {
namespace {

using cute::Int;
using cute::Shape;
using cutlass::layout::RowMajor;

template <class T>
using ElementOf = std::conditional_t<std::is_same_v<T, Half>, cutlass::half_t, cutlass::bfloat16_t>;

template <class Element, class Tile, class Cluster, class MainloopSchedule, class EpilogueSchedule>
struct Configuration {
  // With no C, so that nothing reads what the output held.
  using Epilogue = typename cutlass::epilogue::collective::CollectiveBuilder<
      cutlass::arch::Sm90, cutlass::arch::OpClassTensorOp, Tile, Cluster,
      cutlass::epilogue::collective::EpilogueTileAuto, float, float, void, RowMajor,
      kCutlassMultiple, Element, RowMajor, kCutlassMultiple, EpilogueSchedule>::CollectiveOp;
  using Stages = cutlass::gemm::collective::StageCountAutoCarveout<static_cast<int>(
      sizeof(typename Epilogue::SharedStorage))>;
  using Mainloop = typename cutlass::gemm::collective::CollectiveBuilder<
      cutlass::arch::Sm90, cutlass::arch::OpClassTensorOp, Element, RowMajor, kCutlassMultiple,
      Element, RowMajor, kCutlassMultiple, float, Tile, Cluster, Stages,
      MainloopSchedule>::CollectiveOp;
  using Gemm = cutlass::gemm::device::GemmUniversalAdapter<
      cutlass::gemm::kernel::GemmUniversal<Shape<int, int, int, int>, Mainloop, Epilogue>>;
};

// For products that fill the GPU many times over.
template <class T>
using Large = typename Configuration<ElementOf<T>, Shape<Int<128>, Int<256>, Int<64>>,
                                     Shape<Int<2>, Int<1>, Int<1>>,
                                     cutlass::gemm::KernelTmaWarpSpecializedCooperative,
                                     cutlass::epilogue::TmaWarpSpecializedCooperative>::Gemm;
// For those with too few large tiles to reach every multiprocessor.
template <class T>
using Small = typename Configuration<
    ElementOf<T>, Shape<Int<64>, Int<64>, Int<64>>, Shape<Int<1>, Int<1>, Int<1>>,
    cutlass::gemm::KernelTmaWarpSpecializedPingpong, cutlass::epilogue::TmaWarpSpecialized>::Gemm;

// CUTLASS indexes A as [m, k], B as [n, k] and D as [m, n], and each then by its batch. The types
// of the strides say which is 1, so another layout would not compile.
template <class Gemm>
typename Gemm::Arguments arguments(const CutlassProblem& problem, const void* a = nullptr,
                                   const void* b = nullptr, void* c = nullptr) {
  using Element = typename Gemm::ElementA;
  const std::int64_t n = problem.n, k = problem.k, no_batch = 0;
  typename Gemm::Arguments all{};
  all.mode = cutlass::gemm::GemmUniversalMode::kGemm;
  all.problem_shape = {problem.m, problem.n, problem.k, 1};
  all.mainloop.ptr_A = static_cast<const Element*>(a);
  all.mainloop.dA = cute::make_stride(k, Int<1>(), no_batch);
  all.mainloop.ptr_B = static_cast<const Element*>(b);
  all.mainloop.dB = cute::make_stride(Int<1>(), n, no_batch);
  all.epilogue.ptr_D = static_cast<Element*>(c);
  all.epilogue.dC = all.epilogue.dD = cute::make_stride(n, Int<1>(), no_batch);
  all.epilogue.thread.alpha = 1;
  all.epilogue.thread.beta = 0;
  return all;
}

// Returns visit(the GEMM of that tile).
template <class T, class Visit>
auto with_tile(int tile, Visit visit) {
  return tile == 0 ? visit(Large<T>()) : visit(Small<T>());
}

}  // namespace

template <class T>
bool CutlassGemm<T>::can_run(const CutlassProblem& problem, int tile) {
  return with_tile<T>(tile, [&]<class Gemm>(Gemm) {
    return Gemm::can_implement(arguments<Gemm>(problem)) == cutlass::Status::kSuccess;
  });
}

template <class T>
Index CutlassGemm<T>::workspace_bytes(const CutlassProblem& problem, int tile) {
  return with_tile<T>(tile, [&]<class Gemm>(Gemm) {
    return static_cast<Index>(Gemm::get_workspace_size(arguments<Gemm>(problem)));
  });
}

template <class T>
void CutlassGemm<T>::launch(const CutlassProblem& problem, int tile, const T* a, const T* b, T* c,
                            void* workspace, cudaStream_t stream) {
  const cutlass::Status status = with_tile<T>(tile, [&]<class Gemm>(Gemm gemm) {
    return gemm.run(arguments<Gemm>(problem, a, b, c), workspace, stream);
  });
  if (status != cutlass::Status::kSuccess)
    throw std::runtime_error(std::string("CUTLASS: ") + cutlassGetStatusString(status));
}

template struct CutlassGemm<Half>;
template struct CutlassGemm<BFloat16>;

}  // namespace kg::gpu
