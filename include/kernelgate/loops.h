// Strided tensors as nests of loops.
#pragma once
#include <array>
#include <span>
#include <vector>

#include <kernelgate/format.h>

#pragma GCC visibility push(default)
namespace kg {

// One dimension, with the steps that two tensors take along it.
struct Loop {
  Index count = 1;
  std::array<Index, 2> step = {};
};

// The same walk in the fewest loops, outermost first, and never none.
inline std::vector<Loop> fused(const std::vector<Loop>& loops) {
  std::vector<Loop> fewer;
  for (const Loop& loop : loops) {
    if (loop.count == 1) continue;
    if (!fewer.empty() &&
        fewer.back().step == std::array{loop.step[0] * loop.count, loop.step[1] * loop.count}) {
      fewer.back() = {fewer.back().count * loop.count, loop.step};
    } else {
      fewer.push_back(loop);
    }
  }
  return fewer.empty() ? std::vector{Loop{1, {1, 1}}} : fewer;
}

// Of the whole nest.
inline Index steps_in(std::span<const Loop> loops) {
  Index count = 1;
  for (const Loop& loop : loops) count *= loop.count;
  return count;
}

// Calls visit(step, first offset, second offset) for the steps from `first` to `end` of the nest.
template <class Visit>
[[gnu::always_inline]] inline void each_step(std::span<const Loop> loops, Index first, Index end,
                                             Visit visit) {
  const Loop inner = loops.empty() ? Loop() : loops.back();
  while (first < end) {
    std::array<Index, 2> at{};
    Index rest = first;
    for (auto loop = loops.rbegin(); loop != loops.rend(); rest /= loop++->count) {
      for (const std::size_t i : {0, 1}) at[i] += rest % loop->count * loop->step[i];
    }
    for (const Index stop = std::min(end, round_up(first + 1, inner.count)); first < stop;
         ++first) {
      visit(first, at[0], at[1]);
      for (const std::size_t i : {0, 1}) at[i] += inner.step[i];
    }
  }
}

}  // namespace kg
#pragma GCC visibility pop
