#include "kernels/record.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace kg {

std::string Failure::text() const {
  const std::string data = probe.empty() ? "" : fmt::format(" with the {} probe", probe);
  return fmt::format("{} on {}{}: {}", name_of(kind), problem, data, message);
}

void Figures::pool(const Figures& other) {
  const double squares = rms * rms * static_cast<double>(samples) +
                         other.rms * other.rms * static_cast<double>(other.samples);
  samples += other.samples;
  rms = samples == 0 ? 0 : std::sqrt(squares / static_cast<double>(samples));
  worst_z = std::max(worst_z, other.worst_z);
  misrounded += other.misrounded;
}

void pool_by_probe(std::vector<Figures>& all, const Figures& figures) {
  const auto entry = std::ranges::find(all, figures.probe, &Figures::probe);
  if (entry == all.end()) {
    all.push_back(figures);
  } else {
    entry->pool(figures);
  }
}

bool is_variant_name(std::string_view name) {
  return !name.empty() && name.find_first_not_of(
                              "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") ==
                              std::string_view::npos;
}

bool is_in_backend(const std::string& variant, std::string_view target,
                   const std::string& backend) {
  return target == backend || ("_" + variant + "_").find("_" + backend + "_") != std::string::npos;
}

double Record::worst_z() const {
  double worst = 0;
  for (const Figures& entry : figures) worst = std::max(worst, entry.worst_z);
  return worst;
}

}  // namespace kg
