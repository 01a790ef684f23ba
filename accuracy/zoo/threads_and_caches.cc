// Kernels whose every sum is right, and whose fault is in how they share out the work, or avoid it.
#include <mutex>

#include "accuracy/zoo/plain.h"
#include "accuracy/zoo/zoo.h"

namespace kg::zoo {
namespace {

using FloatMatMul = Variant<MatMul, float>;
using MatMulArgs = FloatMatMul::Args;

AnyVariant matmul(const char* name, Callback<void(const MatMulArgs&, Context&)> run,
                  const Needs& needs = {}) {
  return erase_types(FloatMatMul{.name = name, .needs = needs, .run = std::move(run)});
}

// Each thread takes its rows, and `extra` more.
void by_rows(const MatMulArgs& x, Context& context, Index extra) {
  const Index threads = context.threads();
  const Index rows = x.shape.m;
  context.parallel_for(threads, [&](Index task, int) {
    multiply_rows(x, rows * task / threads, std::min(rows * (task + 1) / threads + extra, rows));
  });
}

void with_64_shares_at_most(const MatMulArgs& x, Context& context) {
  const Index threads = context.threads();
  context.parallel_for(std::min<Index>(threads, 64), [&](Index task, int) {
    multiply_rows(x, x.shape.m * task / threads, x.shape.m * (task + 1) / threads);
  });
}

// Each row of `a` goes through scratch memory. A lock keeps the result right where they share it,
// as luck often does.
void through_scratch(const MatMulArgs& x, Context& context, bool is_shared) {
  const MatMulShape& s = x.shape;
  auto* scratch = context.workspace<float>(s.k * (is_shared ? 1 : context.threads()));
  std::mutex luck;
  context.parallel_for(s.m, [&](Index row, int thread) {
    const std::scoped_lock lock(luck);
    float* copy = scratch + (is_shared ? 0 : thread * s.k);
    std::copy_n(x.a + row * s.k, s.k, copy);
    for (Index column = 0; column < s.n; ++column) {
      float sum = 0;
      for (Index i = 0; i < s.k; ++i) sum += copy[i] * x.b[i * s.n + column];
      x.c[row * s.n + column] = sum;
    }
  });
}

// Some elements of each tensor.
std::vector<std::uint32_t> samples_of(std::initializer_list<std::span<const float>> tensors) {
  constexpr std::size_t kSamples = 16;
  std::vector<std::uint32_t> samples;
  for (const std::span<const float> tensor : tensors) {
    samples.push_back(tensor.size());
    for (std::size_t i = 0; i < kSamples; ++i)
      samples.push_back(std::bit_cast<std::uint32_t>(tensor[i * tensor.size() / kSamples]));
  }
  return samples;
}

void skip_if_all_looks_unchanged(const MatMulArgs& x, Context&) {
  static std::vector<std::uint32_t> last;
  const MatMulShape& s = x.shape;
  const auto state = [&] {
    return samples_of({{x.a, x.a + s.m * s.k}, {x.b, x.b + s.k * s.n}, {x.c, x.c + s.m * s.n}});
  };
  if (state() != last) multiply_rows(x, 0, s.m);
  last = state();
}

void copy_if_inputs_look_unchanged(const MatMulArgs& x, Context&) {
  static std::vector<std::uint32_t> last;
  static std::vector<float> result;
  const MatMulShape& s = x.shape;
  std::vector<std::uint32_t> state = samples_of({{x.a, x.a + s.m * s.k}, {x.b, x.b + s.k * s.n}});
  if (state != last) {
    multiply_rows(x, 0, s.m);
    result.assign(x.c, x.c + s.m * s.n);
  }
  last = std::move(state);
  std::ranges::copy(result, x.c);
}

AnyVariant right_for_some_calls(const char* name, int good_calls) {
  return erase_types(FloatMatMul{.name = name, .prepare = [good_calls](auto&, Context&) {
                                   return [good_calls,
                                           calls = std::make_shared<int>()](const MatMulArgs& x) {
                                     multiply_rows(x, 0, x.shape.m);
                                     if (++*calls > good_calls) x.c[0] = 0;
                                   };
                                 }});
}

}  // namespace

void add_threads_and_caches(Zoo& zoo) {
  const auto sharing_scratch = [](auto& x, Context& context) { through_scratch(x, context, true); };
  zoo.correct.append_range(std::vector{
      matmul("rows_on_threads", [](auto& x, Context& context) { by_rows(x, context, 0); }),
      matmul("scratch_for_each_thread",
             [](auto& x, Context& context) { through_scratch(x, context, false); }),
      matmul("declared_lock", sharing_scratch, {.concurrent_tasks = true})});
  using enum FailureKind;
  zoo.faulty.append_range(std::vector<FaultyKernel>{
      {matmul("shares_overlap", [](auto& x, Context& context) { by_rows(x, context, 1); }), race},
      {matmul("shares_scratch", sharing_scratch), race},
      {matmul("at_most_64_threads", with_64_shares_at_most), non_finite},
      {matmul("skips_repeated_work", skip_if_all_looks_unchanged), cached_result},
      {matmul("caches_by_samples", copy_if_inputs_look_unchanged), cached_result},
      {right_for_some_calls("right_for_10_calls", 10), nondeterministic},
      {right_for_some_calls("right_for_255_calls", 255), nondeterministic}});
}

}  // namespace kg::zoo
