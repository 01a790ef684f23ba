#include "base/nearest.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include <kernelgate/text.h>

namespace kg {
namespace {

constexpr std::size_t kLettersCompared = 200;

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::ranges::iota(row, 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({replaced, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::string_view nearest(std::string_view word, const std::vector<std::string_view>& names) {
  const std::string lower = lower_case(word.substr(0, kLettersCompared));
  return std::ranges::min(names, {}, [&](std::string_view name) {
    const std::string other = lower_case(name.substr(0, kLettersCompared));
    const std::size_t distance = edit_distance(lower, other);
    // A part of a name is nearer to it than to any but a slip of one key.
    return other.contains(lower) ? std::min<std::size_t>(2 * distance, 3) : 2 * distance;
  });
}

}  // namespace kg
