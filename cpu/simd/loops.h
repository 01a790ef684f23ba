// Sharing work among threads.
#pragma once
#include <algorithm>

#include <kernelgate/context.h>
#include <kernelgate/loops.h>

namespace kg::simd {

// The size of the fewest equal parts of at most `most`.
constexpr Index even_part(Index total, Index most) {
  return divide_up(total, divide_up(total, most));
}

// Calls work(first, end, thread) on equal parts of [0, count). Fewer than `grain` are not worth a
// thread.
template <class Work>
void in_parts(Context& context, Index count, Index grain, Work work) {
  const Index parts = std::clamp<Index>(count / std::max<Index>(grain, 1), 1, context.threads());
  if (parts == 1) return work(Index{0}, count, 0);
  context.parallel_for(parts, [&](Index part, int thread) {
    work(count * part / parts, count * (part + 1) / parts, thread);
  });
}

// The elements that are worth waking a thread for.
inline constexpr Index kGrain = 8192;

}  // namespace kg::simd
