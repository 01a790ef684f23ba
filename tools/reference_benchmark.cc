// The fp64 reference against plain loops that find the same sums: the value, the sum of squared
// products and the count of non-zero ones.
#include <benchmark/benchmark.h>

#include "kernels/dot/plain_loops.h"

namespace kg {
namespace {

struct Sample {
  Sample(const Op& op, const char* text)
      : problem(parse_problem(op, text)), inputs(problem->draw({"normal"}, 0, {}, Random(0))) {}

  std::unique_ptr<Problem> problem;
  Inputs inputs;
};

template <class OpType>
void reference(benchmark::State& state, OpType, const char* text) {
  const Sample sample(OpType::op(), text);
  while (state.KeepRunning())
    benchmark::DoNotOptimize(sample.problem->reference({"normal"}, sample.inputs, {}));
}

template <class OpType>
void plain_loops(benchmark::State& state, OpType, const char* text) {
  const Sample sample(OpType::op(), text);
  const Index outputs = sample.problem->signature({}).output.size();
  while (state.KeepRunning()) {
    const std::vector<double> x = sample.inputs.tensors[kInput].view().values();
    const std::vector<double> w = sample.inputs.tensors[kWeights].view().values();
    std::vector<std::array<double, 3>> sums(outputs);
    each_term(*static_cast<const typename OpType::Shape*>(sample.problem->shape()),
              [&](Index o, Index i, Index k) {
                const double term = x[i] * w[k];
                sums[o] = {sums[o][0] + term, sums[o][1] + term * term,
                           sums[o][2] + (term != 0 ? 1 : 0)};
              });
    benchmark::DoNotOptimize(sums);
  }
}

constexpr const char* kFfnUp = "128x768:768x3072";
constexpr const char* kDense56 = "mb1ic64ih56oc64kh3ph1";
BENCHMARK_CAPTURE(reference, ffn_up, MatMul{}, kFfnUp)->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(plain_loops, ffn_up, MatMul{}, kFfnUp)->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(reference, dense_56, Conv{}, kDense56)->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(plain_loops, dense_56, Conv{}, kDense56)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace kg
