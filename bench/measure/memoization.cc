#include "bench/measure/memoization.h"

#include <fmt/format.h>

#include "kernels/core/stored_inputs.h"

namespace kg {

std::optional<Failure> find_memoization(const Problem& problem, const Candidate& candidate,
                                        int threads) {
  // More than a branch predictor learns from one pass, or than the clock's own noise.
  constexpr double kLeastRatio = 3, kLeastSeconds = 2e-6;
  constexpr int kDraws = 7;
  const Numerics& numerics = candidate.variant->numerics;
  const Probe probe = problem.probes(numerics).front();
  const auto draw = [&](int round) {
    return draw_stored(problem, probe, round, numerics, Random(round).fork("unseen"));
  };
  const Inputs own = draw(1);
  Stage stage(*candidate.variant, problem, own, {Placement::timed, threads, candidate.choice});
  double least_ratio = HUGE_VAL;
  for (int round = 2; round < 2 + kDraws; ++round) {
    const Inputs unseen = draw(round);
    stage.time_on(own);  // Drawing has emptied the caches.
    const double first = stage.time_on(unseen);
    const double second = stage.time_on(unseen);
    if (first < kLeastRatio * second || first < second + kLeastSeconds) return std::nullopt;
    least_ratio = std::min(least_ratio, first / second);
  }
  return Failure{.kind = FailureKind::cached_result,
                 .probe = probe.name,
                 .message = fmt::format("a call on inputs that it has seen is {:.0f} times "
                                        "quicker, so repeated calls would not time its work",
                                        std::min(least_ratio, 1e9)),
                 .candidate = candidate.choice};
}

}  // namespace kg
