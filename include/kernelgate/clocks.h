#pragma once
#include <string>
#include <vector>

#pragma GCC visibility push(default)
namespace kg {

// How fast a device ran just after its timed calls. Zeros where it cannot say.
struct Clocks {
  int core_mhz = 0, memory_mhz = 0;
  std::vector<std::string> throttled_by = {};

  bool operator==(const Clocks&) const = default;
};

}  // namespace kg
#pragma GCC visibility pop
