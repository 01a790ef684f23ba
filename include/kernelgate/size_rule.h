// The shapes that a variant takes, stated by the names of its op's sizes:
//
//   .takes = {kg::always("tb"), kg::multiple_of("k", 32)},
//
// The edge sweep is reshaped to them, and any other shape is declined.
#pragma once
#include <limits>
#include <string>
#include <utility>
#include <vector>

#include <kernelgate/format.h>

#pragma GCC visibility push(default)
namespace kg {

// On one size. A flag is a size that is 0 or 1.
struct SizeRule {
  std::string size;
  Index step = 1;
  Index lowest = std::numeric_limits<Index>::min(), highest = std::numeric_limits<Index>::max();
  std::vector<Index> choices = {};  // Empty for any.
};

// Several may apply to one size.
inline SizeRule multiple_of(std::string size, Index step) {
  return {.size = std::move(size), .step = step};
}
inline SizeRule at_least(std::string size, Index lowest) {
  return {.size = std::move(size), .lowest = lowest};
}
inline SizeRule at_most(std::string size, Index highest) {
  return {.size = std::move(size), .highest = highest};
}
inline SizeRule one_of(std::string size, std::vector<Index> choices) {
  return {.size = std::move(size), .choices = std::move(choices)};
}
inline SizeRule always(std::string flag) { return one_of(std::move(flag), {1}); }
inline SizeRule never(std::string flag) { return one_of(std::move(flag), {0}); }

}  // namespace kg
#pragma GCC visibility pop
