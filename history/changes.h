// What happened in a history: steps in time and error, and failures.
#pragma once
#include "history/history.h"

namespace kg {

enum class Metric : std::uint8_t { time, error };
constexpr auto names_of(Metric) { return std::array{"time", "error"}; }

// Commits are positions in History::commits.
struct Change {
  Index series = 0;
  Metric metric = Metric::time;
  Index previous = 0, commit = 0;  // The last at the old level, and the first at the new.
  double before = 0, after = 0;

  double ratio() const { return after / before; }
};

struct Outage {
  Index series = 0, commit = 0;
  std::optional<Index> previous = {}, fixed = {};
};

struct Changes {
  std::vector<Change> changes;  // Largest first.
  std::vector<Outage> failures;
  std::vector<double> noise;  // Of each series' time, relative.
};

Changes find_changes(const History& history);

std::string changes_text(const History& history, const Changes& found);
std::string changes_json(const History& history, const Changes& found);

}  // namespace kg
