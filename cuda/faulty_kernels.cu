// A matmul with each fault that is common in CUDA kernels, for the gate's own tests.
#include <cstdlib>

#include <kernelgate/ops/matmul.h>

#include "cuda/own/pieces.h"

namespace kg::gpu {
namespace {

enum class Fault : std::uint8_t {
  none,
  paced,        // Right, and then it waits for PACED_MICROSECONDS.
  hidden_race,  // Right, but for a race on a value that it does not use.
  fp16_sums,
  tf32,
  no_barrier,
  overrun,
  over_read,
  misaligned,
  refused_launch,
  // From here on, each is right if it declares that it is synchronous.
  side_stream,
  default_stream,
  waits,
  exits_on_error,
  allocates
};
constexpr auto names_of(Fault) {
  return std::array{"none",       "paced",          "hidden_race", "fp16_sums",
                    "tf32",       "no_barrier",     "overrun",     "over_read",
                    "misaligned", "refused_launch", "side_stream", "default_stream",
                    "waits",      "exits_on_error", "allocates"};
}

constexpr int kThreads = 128;

struct Problem {
  Fault fault;
  Index m, n, k;
  const float *a, *b;
  float* c;
};

// TF32 has the significand of fp16.
__device__ float operand(const Problem& p, float x) {
  if (p.fault != Fault::tf32) return x;
  int exponent = 0;
  const float significand = frexpf(x, &exponent);
  return ldexpf(widen<Half>(narrow<Half>(significand)), exponent);
}

__device__ void spin(std::uint64_t duration) {
  for (const std::uint64_t start = nanoseconds(); nanoseconds() - start < duration;) {
  }
}

__device__ void touch(const float* address) {
  static_cast<void>(+*static_cast<const volatile float*>(address));
}

// A block takes one row of A, through shared memory.
__global__ void row_product(Problem p) {
  auto* staged = static_cast<float*>(shared_memory());
  const Index row = blockIdx.x, column = thread_in_block();
  float sum = 0;
  for (Index first = 0; first < p.k; first += kThreads) {
    // Warps that keep in step could hide the missing barrier.
    if (p.fault == Fault::no_barrier && column >= kThreads / 2) spin(5'000);
    if (first + column < p.k) staged[column] = operand(p, p.a[row * p.k + first + column]);
    if (p.fault == Fault::hidden_race) touch(staged + kThreads - 1 - column);
    if (p.fault != Fault::no_barrier) __syncthreads();
    for (Index i = 0; i < least<Index>(kThreads, p.k - first) && column < p.n; ++i) {
      sum += staged[i] * operand(p, p.b[(first + i) * p.n + column]);
      if (p.fault == Fault::fp16_sums) sum = widen<Half>(narrow<Half>(sum));
    }
    __syncthreads();
  }
  if (p.fault == Fault::over_read) touch(p.b + p.k * p.n);
  if (p.fault == Fault::misaligned) store16(reinterpret_cast<char*>(p.c) + 2, {});
  if (column < p.n || (p.fault == Fault::overrun && column == p.n && row + 1 == p.m))
    p.c[row * p.n + column] = sum;
}

__global__ void idle(std::uint64_t duration) { spin(duration); }

cudaStream_t stream_for(Fault fault, Context& context) {
  static cudaStream_t side = nullptr;
  if (fault == Fault::side_stream && side == nullptr)
    check_cuda(cudaStreamCreateWithFlags(&side, cudaStreamNonBlocking), "a side stream");
  return fault == Fault::side_stream      ? side
         : fault == Fault::default_stream ? nullptr
                                          : stream_of(context);
}

void multiply(Fault fault, const MatMul::Args<float, float, float>& x, Context& context) {
  launch(row_product, x.shape.m, fault == Fault::refused_launch ? 2048 : kThreads,
         kThreads * static_cast<int>(sizeof(float)), stream_for(fault, context),
         Problem{fault, x.shape.m, x.shape.n, x.shape.k, x.a, x.b, x.c});
  if (const char* pace = std::getenv("PACED_MICROSECONDS");
      pace != nullptr && fault == Fault::paced)
    launch(idle, 1, 1, 0, stream_of(context), std::uint64_t{1000} * std::stoul(pace));
  if (fault == Fault::waits) check_cuda(cudaStreamSynchronize(stream_of(context)), "waiting");
  // As the usual macro for checking errors does.
  if (fault == Fault::exits_on_error && cudaDeviceSynchronize() != cudaSuccess) std::_Exit(1);
  if (fault == Fault::allocates) {
    void* scratch = nullptr;
    check_cuda(cudaMalloc(&scratch, 1), "allocating");
    check_cuda(cudaFree(scratch), "freeing");
  }
}

void add(Fault fault, bool synchronous) {
  add_to_registry(erase_types(Variant<MatMul, float>{
      .name = (synchronous ? "declared_" : "") + std::string(name_of(fault)),
      .target = cuda,
      .needs = {.synchronous = synchronous},
      // Few, since a hint has to pass them all on the emulator.
      .takes = {one_of("m", {1, 2, 4, 5}), one_of("n", {1, 4, 11, 67}),
                one_of("k", {1, 8, 257, 300})},
      .run = [fault](auto& x, Context& context) { multiply(fault, x, context); }}));
}

bool register_all() {
  for (std::size_t i = 0; i < names_of(Fault{}).size(); ++i) {
    const auto fault = static_cast<Fault>(i);
    add(fault, false);
    if (fault >= Fault::side_stream) add(fault, true);
  }
  return true;
}

[[maybe_unused]] const bool kRegistered = register_all();

}  // namespace
}  // namespace kg::gpu
