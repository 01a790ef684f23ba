#pragma once
#include <array>
#include <cstdint>

namespace kg {

// What a shape is in a variant's sweep for.
enum class SweepRole : std::uint8_t {
  drift,   // It is held to its limits, and its errors go into the stored figures.
  limits,  // It is only held to its limits.
  brief,   // The same, on few probes and guards, since it is large.
};
constexpr auto names_of(SweepRole) { return std::array{"drift", "limits", "brief"}; }

}  // namespace kg
