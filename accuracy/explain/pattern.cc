#include "accuracy/explain/pattern.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>

namespace kg {
namespace {

constexpr Index kMapRows = 24;
constexpr Index kMapColumns = 72;

bool is_image(const Operand& output) { return output.channels == Operand::Channels::image; }

std::string axis_name(const Operand& output, std::size_t axis) {
  const std::size_t from_end = output.dims.size() - 1 - axis;
  if (!is_image(output)) return from_end == 0 ? "column" : from_end == 1 ? "row" : "batch";
  return axis == 0 ? "image" : std::array{"channel", "column", "row", "plane"}.at(from_end);
}

bool is_spatial(const Operand& output, std::size_t axis) {
  return is_image(output) && axis != 0 && axis + 1 != output.dims.size();
}

// Empty if the wrong elements are not confined along this axis.
std::string confinement(const std::set<Index>& hit, const Operand& output, std::size_t axis) {
  const Index size = output.dims[axis];
  const Index count = std::ssize(hit);
  const std::string name = axis_name(output, axis);
  if (count == size) return "";
  const bool at_start = *hit.rbegin() == count - 1;
  const bool at_end = *hit.begin() == size - count;
  if ((at_start || at_end) && (2 * count <= size || count == 1)) {
    const std::string span = fmt::format("the {} {}", at_end ? "last" : "first",
                                         count == 1 ? name : fmt::format("{} {}s", count, name));
    if (is_spatial(output, axis)) return "one border (" + span + ")";
    return name == "channel" && count == 1 ? "one channel (" + span + ")" : span;
  }
  return count == 1 ? fmt::format("one {} ({})", name, *hit.begin()) : "";
}

bool is_on_border(const WrongElement& element, const Operand& output) {
  const std::vector<Index> at = coordinates(element.position, output.dims);
  for (std::size_t axis = 0; axis < at.size(); ++axis) {
    const Index margin = std::min(at[axis], output.dims[axis] - 1 - at[axis]);
    if (is_spatial(output, axis) && output.dims[axis] > 2 && margin <= output.dims[axis] / 8)
      return true;
  }
  return false;
}

std::string name_place(std::span<const WrongElement> wrong, const Operand& output) {
  if (std::ssize(wrong) == output.size()) return "every element";
  if (10 * std::ssize(wrong) >= 9 * output.size()) return "almost every element";
  std::vector<std::set<Index>> hits(output.dims.size());
  for (const WrongElement& element : wrong) {
    const std::vector<Index> at = coordinates(element.position, output.dims);
    for (std::size_t axis = 0; axis < at.size(); ++axis) hits[axis].insert(at[axis]);
  }
  std::vector<std::string> parts;
  for (std::size_t axis = 0; axis < hits.size(); ++axis) {
    if (auto part = confinement(hits[axis], output, axis); !part.empty())
      parts.push_back(std::move(part));
  }
  if (!parts.empty()) return fmt::format("{}", fmt::join(parts, ", in "));
  const bool borders =
      std::ranges::all_of(wrong, [&](auto& element) { return is_on_border(element, output); });
  return borders ? "the borders" : "scattered elements";
}

std::string name_bias(std::span<const WrongElement> wrong) {
  constexpr std::size_t kFewestToTell = 8;
  const auto mostly = [&](auto holds) {
    return 20 * std::ranges::count_if(wrong, holds) >= 19 * std::ssize(wrong);
  };
  const auto is_small = [](auto& e) { return std::abs(e.actual - e.expected) <= 4 * e.limit; };
  if (wrong.size() < kFewestToTell || !mostly(is_small)) return "";
  if (mostly([](auto& e) { return e.actual < e.expected; })) return "; a rounding bias downward";
  if (mostly([](auto& e) { return e.actual > e.expected; })) return "; a rounding bias upward";
  if (mostly([](auto& e) { return std::abs(e.actual) < std::abs(e.expected); }))
    return "; a rounding bias toward zero";
  return "";
}

}  // namespace

std::string name_pattern(std::span<const WrongElement> wrong, const Operand& output) {
  return name_place(wrong, output) + name_bias(wrong);
}

std::string error_map(std::span<const WrongElement> wrong, const Operand& output) {
  const std::size_t rank = output.dims.size();
  const std::size_t across = rank - (is_image(output) && rank > 3 ? 2 : 1);
  const std::size_t down = across == 0 ? 0 : across - 1;
  const Index height = across == 0 ? 1 : output.dims[down];
  const Index width = output.dims[across];
  const Index rows = std::min(height, kMapRows);
  const Index columns = std::min(width, kMapColumns);
  std::vector<std::string> lines(rows, std::string(columns, '.'));
  for (const WrongElement& element : wrong) {
    const std::vector<Index> at = coordinates(element.position, output.dims);
    lines[across == 0 ? 0 : at[down] * rows / height][at[across] * columns / width] = '#';
  }
  if (across == 0) return fmt::format("  {} elements across\n  {}\n", width, lines.front());
  return fmt::format("  {} {}s down, {} {}s across\n  {}\n", height, axis_name(output, down), width,
                     axis_name(output, across), fmt::join(lines, "\n  "));
}

}  // namespace kg
