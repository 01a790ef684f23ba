#include "results/gate/drift.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace kg {
namespace {

// Equally accurate orders of summation differ by chance, less so the more samples there are.
bool rms_grew(const ErrorStats& from, const ErrorStats& to, double least) {
  const auto samples = static_cast<double>(std::max<Index>(std::min(from.samples, to.samples), 1));
  if (from.rms == 0) return to.rms > 0;
  return to.rms > from.rms * std::max(least, std::exp(8 / std::sqrt(samples)));
}

// Narrow outputs hide the accumulator's error from the RMS, but not from this count. Two Poisson
// counts with the same mean differ by about the root of their sum.
bool misrounding_grew(const ErrorStats& from, const ErrorStats& to, double least) {
  const auto before = static_cast<double>(from.misrounded);
  const auto after = static_cast<double>(to.misrounded);
  return after > least * before && after - before > 4 * std::sqrt(after + before);
}

std::string rms_change(const ErrorStats& base, const ErrorStats& head) {
  if (base.rms == 0) {
    return fmt::format("{} was exact, and now has an RMS error of {:.3g}", head.source(), head.rms);
  }
  return fmt::format("RMS error is {:.2f} times the base on {} ({:.3g} to {:.3g})",
                     head.rms / base.rms, head.source(), base.rms, head.rms);
}

std::string misrounding_change(const ErrorStats& base, const ErrorStats& head) {
  return fmt::format("misrounded outputs went from {} to {} on {}", base.misrounded,
                     head.misrounded, head.source());
}

}  // namespace

const ErrorStats* find_like(const std::vector<ErrorStats>& all, const ErrorStats& figures) {
  const auto found =
      std::ranges::find_if(all, [&](const ErrorStats& other) { return other.is_like(figures); });
  return found == all.end() ? nullptr : &*found;
}

Drift drift(const std::vector<ErrorStats>& base, const std::vector<ErrorStats>& head,
            double least_growth) {
  Drift result;
  for (const ErrorStats& now : head) {
    const ErrorStats* before = find_like(base, now);
    if (before == nullptr) {
      if (now.threads == 1) result = {Accuracy::added, "the base lacks " + now.source()};
      continue;
    }
    if (rms_grew(*before, now, least_growth)) return {Accuracy::worse, rms_change(*before, now)};
    if (misrounding_grew(*before, now, least_growth))
      return {Accuracy::worse, misrounding_change(*before, now)};
    if (result.accuracy != Accuracy::same) continue;
    if (misrounding_grew(now, *before, least_growth))
      result = {Accuracy::better, misrounding_change(*before, now)};
    if (rms_grew(now, *before, least_growth)) result = {Accuracy::better, rms_change(*before, now)};
  }
  for (const ErrorStats& before : base) {
    if (result.accuracy != Accuracy::added && before.threads == 1 && !find_like(head, before))
      return {Accuracy::missing, before.source() + " did not run"};
  }
  return result;
}

}  // namespace kg
