#include "driver/check/known_failures.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace kg {
namespace {

bool concerns(const KnownFailure& known, const Record& record, const std::string& problem) {
  return known.op == record.op && known.variant == record.variant &&
         (known.pattern ? std::regex_search(problem, *known.pattern)
                        : std::ranges::count(known.problems, problem) != 0);
}

}  // namespace

const KnownFailure* excuse_for(const Config& config, const Record& record, const Failure& failure) {
  for (const KnownFailure& known : config.known_failures) {
    if (std::ranges::count(known.kinds, failure.kind) != 0 &&
        concerns(known, record, failure.problem) &&
        (known.probes.empty() || std::ranges::count(known.probes, failure.probe) != 0)) {
      return &known;
    }
  }
  return nullptr;
}

std::vector<std::string> outdated_known_failures(const Plan& plan,
                                                 std::span<const Record> records) {
  std::vector<std::string> notes;
  for (const KnownFailure& known : plan.config.known_failures) {
    std::set<std::string> passing;
    for (std::size_t i = 0; i < records.size(); ++i) {
      const Record& record = records[i];
      if (record.is_failure()) continue;
      // A pattern names where a fault may show, so it is outdated only once a whole sweep passes.
      if (known.pattern && (!plan.cases[i].is_pooled() || !record.accuracy.failures.empty()))
        continue;
      for (const Member& member : plan.cases[i].members) {
        if (concerns(known, record, member.text) &&
            std::ranges::count(record.accuracy.failures, member.text, &Failure::problem) == 0) {
          passing.insert(member.text);
        }
      }
    }
    if (passing.empty()) continue;
    notes.push_back(
        fmt::format("{}: the known failure of {}/{} now passes here on {}{}; remove it once that "
                    "holds on every machine",
                    known.origin, known.op, known.variant, *passing.begin(),
                    passing.size() > 1 ? fmt::format(" and {} more", passing.size() - 1) : ""));
  }
  return notes;
}

}  // namespace kg
