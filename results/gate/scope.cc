#include "results/gate/scope.h"

#include <fmt/format.h>

#include <algorithm>

#include <kernelgate/error.h>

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

std::string file_workload(std::string_view kind, const std::filesystem::path& file,
                          const std::filesystem::path& project) {
  if (!std::filesystem::is_regular_file(file)) return "";
  return fmt::format("{}:./{}", kind, std::filesystem::relative(file, project).string());
}

std::string default_owner(const Record& line, const std::string& config) {
  return line.accepted.default_of.value_or(line.workload == kEdges ? config : "");
}

Coverage::Coverage(const Run& run, const Run& baseline)
    : run_(run),
      variants_(parse_pattern(run.scope.variants, "the run's scope")),
      ids_(run.expected.begin(), run.expected.end()),
      suites_(run.scope.suites.begin(), run.scope.suites.end()) {
  if (run.shard) elsewhere_ = {run.shard->all.begin(), run.shard->all.end()};
  for (const Record& record : run.records) problems_.emplace(record.op, record.problem);
  // A suite that was renamed is known by the cases that it still has.
  for (const Record& line : baseline.records) {
    if (ids_.contains(line.id()) || elsewhere_.contains(line.id())) suites_.insert(line.suite);
  }
}

bool Coverage::chose(const Record& line) const {
  if (ids_.contains(line.id())) return true;
  if (elsewhere_.contains(line.id())) return false;
  const auto is_chosen = [&](const std::string& name) { return chose_workload(line, name); };
  return std::ranges::any_of(line.workloads(), is_chosen) && chose_suite_and_op_of(line) &&
         std::regex_search(line.variant, variants_);
}

bool Coverage::would_list_variant_of(const Record& line) const {
  // Only a run that names its config lists what it left out.
  return chose_suite_and_op_of(line) &&
         (!run_.scope.config.empty() || std::regex_search(line.variant, variants_));
}

bool Coverage::chose_suite_and_op_of(const Record& line) const {
  const Scope& scope = run_.scope;
  return (scope.suites.empty() || suites_.contains(line.suite)) &&
         (scope.ops.empty() || contains(scope.ops, line.op));
}

bool Coverage::chose_workload(const Record& line, const std::string& workload) const {
  if (contains(run_.scope.workloads, workload)) return true;
  if (workload == line.workload && dropped(line)) return true;
  return problems_.contains({line.op, line.problem}) && is_bare_name_of_a_chosen_file(workload);
}

// Format 1 also names a file without its folder, and such a line may be of another file.
bool Coverage::is_bare_name_of_a_chosen_file(const std::string& workload) const {
  return std::ranges::any_of(run_.scope.workloads, [&](const std::string& chosen) {
    const std::size_t colon = chosen.find(":./");
    return colon != std::string::npos &&
           workload == chosen.substr(0, colon + 1) + chosen.substr(chosen.rfind('/') + 1);
  });
}

bool Coverage::dropped(const Record& line) const {
  const Scope& scope = run_.scope;
  return scope.by_default && default_owner(line, scope.config) == scope.config &&
         !contains(scope.defaults, line.workload);
}

bool Coverage::could_run(const Record& line) const {
  return contains(run_.machine.architectures, line.architecture);
}

}  // namespace kg
