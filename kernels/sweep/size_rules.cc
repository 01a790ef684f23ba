#include "kernels/sweep/size_rules.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <ranges>

#include "kernels/sweep/size_search.h"

namespace kg {
namespace {

// What the rule asks that the value does not give; empty if nothing.
std::string demand(const SizeRule& rule, Index value) {
  if (value % rule.step != 0) return fmt::format("a multiple of {}", rule.step);
  if (value < rule.lowest) return fmt::format("at least {}", rule.lowest);
  if (value > rule.highest) return fmt::format("at most {}", rule.highest);
  if (rule.choices.empty() || std::ranges::contains(rule.choices, value)) return "";
  return fmt::format("{}", fmt::join(rule.choices, " or "));
}

// All the rules on one size, as one.
SizeRule joint_rule(std::span<const SizeRule> rules, const std::string& size) {
  SizeRule joint{size};
  for (const SizeRule& rule : rules) {
    if (rule.size != size) continue;
    joint.step = std::lcm(joint.step, rule.step);
    joint.lowest = std::max(joint.lowest, rule.lowest);
    joint.highest = std::min(joint.highest, rule.highest);
    joint.choices.append_range(rule.choices);
  }
  std::erase_if(joint.choices, [&](Index choice) {
    return std::ranges::any_of(rules, [&](const SizeRule& rule) {
      return rule.size == size && !demand(rule, choice).empty();
    });
  });
  return joint;
}

Index fitted_size(const SizeRule& rule, Index value, bool is_frugal) {
  if (demand(rule, value).empty()) return value;
  if (!rule.choices.empty()) return rule.choices[std::abs(value) % std::ssize(rule.choices)];
  // Lengths below the lowest keep their tails.
  if (value < rule.lowest) value = rule.lowest + std::max<Index>(value - 1, 0);
  if (value > 0) value = is_frugal ? round_up(value, rule.step) : in_whole_blocks(value, rule.step);
  return std::min(value, rule.highest) / rule.step * rule.step;
}

}  // namespace

std::string broken_rule(std::span<const SizeRule> rules, const std::vector<NamedSize>& sizes) {
  for (const SizeRule& rule : rules) {
    const auto size = std::ranges::find(sizes, rule.size, &NamedSize::name);
    if (size == sizes.end()) continue;
    if (const std::string wanted = demand(rule, size->value); !wanted.empty())
      return fmt::format("{} must be {}", rule.size, wanted);
  }
  return "";
}

std::vector<Index> fitted_sizes(std::span<const SizeRule> rules,
                                const std::vector<NamedSize>& sizes, bool is_frugal) {
  std::vector<Index> values;
  values.reserve(sizes.size());
  for (const NamedSize& size : sizes)
    values.push_back(fitted_size(joint_rule(rules, size.name), size.value, is_frugal));
  return values;
}

std::string mistake_in_rules(std::span<const SizeRule> rules, const Op& op) {
  if (rules.empty()) return "";
  const std::vector<std::string> edges = op.edges(0);
  const auto sizes =
      edges.empty() ? std::vector<NamedSize>() : parse_problem(op, edges.front())->sizes();
  for (const SizeRule& rule : rules) {
    if (!std::ranges::contains(sizes, rule.size, &NamedSize::name)) {
      return fmt::format(".takes names '{}', and the sizes of {} are: {}", rule.size, op.name,
                         fmt::join(sizes | std::views::transform(&NamedSize::name), ", "));
    }
    if (rule.step < 1 || rule.step > kLargestSize)
      return fmt::format("{} cannot be a multiple of {}", rule.size, rule.step);
  }
  for (const SizeRule& rule : rules) {
    const Index value = fitted_size(joint_rule(rules, rule.size), 1, true);
    if (!demand(rule, value).empty())
      return fmt::format("no value of {} keeps all its rules", rule.size);
  }
  return "";
}

}  // namespace kg
