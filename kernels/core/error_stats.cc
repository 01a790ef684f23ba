#include "kernels/core/error_stats.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace kg {

bool ErrorStats::is_like(const ErrorStats& other) const {
  return probe == other.probe && candidate == other.candidate && threads == other.threads;
}

std::string ErrorStats::source() const {
  std::string text = fmt::format("the {} probe", probe);
  if (candidate != 0) text += fmt::format(" of candidate {}", candidate);
  if (threads != 1) text += fmt::format(" on {} threads", threads);
  return text;
}

void ErrorStats::pool(const ErrorStats& other) {
  const double squares = rms * rms * static_cast<double>(samples) +
                         other.rms * other.rms * static_cast<double>(other.samples);
  samples += other.samples;
  rms = samples == 0 ? 0 : std::sqrt(squares / static_cast<double>(samples));
  worst_z = std::max(worst_z, other.worst_z);
  misrounded += other.misrounded;
}

void pool_by_probe(std::vector<ErrorStats>& all, const ErrorStats& figures) {
  const auto entry =
      std::ranges::find_if(all, [&](const ErrorStats& other) { return other.is_like(figures); });
  if (entry == all.end()) {
    all.push_back(figures);
  } else {
    entry->pool(figures);
  }
}

}  // namespace kg
