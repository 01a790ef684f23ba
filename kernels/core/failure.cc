#include "kernels/core/failure.h"

#include <fmt/format.h>

namespace kg {

std::string Failure::text() const {
  const std::string data = probe.empty() ? "" : fmt::format(" with the {} probe", probe);
  const std::string way = candidate == 0 ? "" : fmt::format(" in candidate {}", candidate);
  return fmt::format("{} on {}{}{}: {}", name_of(kind), problem, data, way, message);
}

}  // namespace kg
