#include "driver/run/explore.h"

#include <fmt/format.h>

#include <chrono>
#include <random>

#include "driver/run/execute.h"

namespace kg {

Run explore(Selection selection, const Config& config,
            const std::vector<std::filesystem::path>& default_suites, double seconds) {
  using Clock = std::chrono::steady_clock;
  const auto deadline = Clock::now() + std::chrono::duration<double>(seconds);
  const Index first = selection.seed != 0 ? selection.seed : Index{std::random_device()()} + 1;
  selection.no_timing = true;
  for (selection.seed = first;; ++selection.seed) {
    Run run = run_plan(make_plan(selection, config, default_suites));
    if (outcome_of(run) == Outcome::pass && Clock::now() < deadline) continue;
    run.notes.push_back(fmt::format("explored seeds {} to {}", first, selection.seed));
    return run;
  }
}

}  // namespace kg
