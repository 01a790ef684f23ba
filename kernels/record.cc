#include "kernels/record.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace kg {

std::string Failure::text() const {
  const std::string data = probe.empty() ? "" : fmt::format(" with the {} probe", probe);
  const std::string way = candidate == 0 ? "" : fmt::format(" in candidate {}", candidate);
  return fmt::format("{} on {}{}{}: {}", name_of(kind), problem, data, way, message);
}

bool Figures::is_like(const Figures& other) const {
  return probe == other.probe && candidate == other.candidate && threads == other.threads;
}

std::string Figures::source() const {
  std::string text = fmt::format("the {} probe", probe);
  if (candidate != 0) text += fmt::format(" of candidate {}", candidate);
  if (threads != 1) text += fmt::format(" on {} threads", threads);
  return text;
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
  const auto entry =
      std::ranges::find_if(all, [&](const Figures& other) { return other.is_like(figures); });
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

std::vector<std::string> Record::workloads() const {
  std::vector<std::string> all = other_workloads;
  if (!workload.empty()) all.insert(all.begin(), workload);
  return all;
}

double Record::worst_z() const {
  double worst = 0;
  for (const Figures& entry : figures) worst = std::max(worst, entry.worst_z);
  return worst;
}

}  // namespace kg
