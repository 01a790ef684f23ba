#include "results/scope.h"

#include <fmt/format.h>

#include <algorithm>

#include "kernels/error.h"

namespace kg {
namespace {

bool contains(const std::vector<std::string>& names, const std::string& name) {
  return std::ranges::find(names, name) != names.end();
}

}  // namespace

std::regex parse_pattern(const std::string& pattern, std::string_view origin) {
  constexpr std::size_t kLongest = 2000;
  if (pattern.size() > kLongest) {
    throw InputError(fmt::format("{}: a pattern has at most {} characters", origin, kLongest));
  }
  try {
    return std::regex(pattern);
  } catch (const std::regex_error& error) {
    throw InputError(
        fmt::format("{}: '{}' is not a regular expression: {}", origin, pattern, error.what()));
  }
}

Coverage::Coverage(const Run& run, const Run& baseline)
    : run_(run),
      variants_(parse_pattern(run.scope.variants, "the run's scope")),
      ids_(run.expected.begin(), run.expected.end()),
      suites_(run.scope.suites.begin(), run.scope.suites.end()) {
  if (run.shard) elsewhere_ = {run.shard->all.begin(), run.shard->all.end()};
  // A suite that was renamed is known by the cases that it still has.
  for (const Record& line : baseline.records) {
    if (ids_.contains(line.id()) || elsewhere_.contains(line.id())) suites_.insert(line.suite);
  }
}

bool Coverage::chose(const Record& line) const {
  const Scope& scope = run_.scope;
  if (elsewhere_.contains(line.id())) return ids_.contains(line.id());
  return ids_.contains(line.id()) || (contains(scope.workloads, line.workload) &&
                                      (scope.suites.empty() || suites_.contains(line.suite)) &&
                                      (scope.ops.empty() || contains(scope.ops, line.op)) &&
                                      std::regex_search(line.variant, variants_));
}

bool Coverage::could_run(const Record& line) const {
  return contains(run_.machine.architectures, line.architecture);
}

}  // namespace kg
