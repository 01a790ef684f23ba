#include "history/changes.h"

#include <fmt/format.h>

#include <cmath>

#include "base/json.h"
#include "base/statistics.h"
#include "base/table.h"
#include "history/steps.h"
#include "results/gate/drift.h"

namespace kg {
namespace {

constexpr double kLeastTimeStep = 1.03;
// Stands in for an error of zero, which has no logarithm.
constexpr float kExact = 1e-6F;

double add_time_steps(const Series& series, Index number, std::vector<Change>& changes) {
  std::vector<double> logs;
  std::vector<Index> commits;
  for (const Point& point : series.points) {
    if (point.time_ns <= 0) continue;
    logs.push_back(std::log(point.time_ns));
    commits.push_back(point.commit);
  }
  const Steps found = find_steps(std::move(logs), std::log(kLeastTimeStep));
  for (const Step& step : found.steps) {
    changes.push_back({number, Metric::time, commits[step.at - 1], commits[step.at],
                       std::exp(step.before), std::exp(step.after)});
  }
  return found.noise;
}

void add_error_steps(const std::vector<const Point*>& points, Index number,
                     std::vector<Change>& changes) {
  const auto same_error = [](const Point* a, const Point* b) { return a->error == b->error; };
  Index repeats = 0;
  for (std::size_t i = 1; i < points.size(); ++i)
    repeats += same_error(points[i - 1], points[i]) ? 1 : 0;
  if (repeats + 1 >= std::ssize(points)) return;
  // An error that repeats exactly has no noise, so its first and its latest value are levels
  // already.
  const Index padding = 3 * repeats >= std::ssize(points) - 2 ? 4 : 0;
  std::vector<double> logs;
  for (Index i = -padding; i < std::ssize(points) + padding; ++i) {
    logs.push_back(
        std::log(std::max(points[std::clamp<Index>(i, 0, std::ssize(points) - 1)]->error, kExact)));
  }
  for (const Step& step : find_steps(std::move(logs), std::log(kLeastErrorGrowth)).steps) {
    if (std::abs(step.after - step.before) < std::log(kLeastErrorGrowth)) continue;
    const Index at = std::clamp<Index>(step.at - padding, 1, std::ssize(points) - 1);
    changes.push_back({number, Metric::error, points[at - 1]->commit, points[at]->commit,
                       std::exp(step.before), std::exp(step.after)});
  }
}

// Errors compare only on the same inputs.
void add_error_steps(const Series& series, Index number, std::vector<Change>& changes) {
  std::map<std::uint32_t, std::vector<const Point*>> by_inputs;
  for (const Point& point : series.points) {
    if (point.error >= 0) by_inputs[point.inputs].push_back(&point);
  }
  for (const auto& [inputs, points] : by_inputs) add_error_steps(points, number, changes);
}

void add_failures(const Series& series, Index number, std::vector<Outage>& failures) {
  const Point* last = nullptr;
  for (const Point& point : series.points) {
    const bool was_failing = last != nullptr && last->failed != 0;
    if (point.failed != 0 && !was_failing) {
      failures.push_back(
          {number, point.commit, last ? std::optional<Index>(last->commit) : std::nullopt});
    }
    if (point.failed == 0 && was_failing) failures.back().fixed = point.commit;
    last = &point;
  }
}

template <class T>
struct In {
  const History& history;
  const T& item;

  std::optional<std::string> id(std::optional<Index> commit) const {
    return commit ? std::optional(history.commits[*commit].id) : std::nullopt;
  }
  void common_fields(JsonWriter& writer) const {
    writer.required("id", history.series[item.series].id_at(item.commit));
    writer.required("testbed", history.series[item.series].latest.timing.testbed);
    writer.required("commit", id(item.commit));
    writer.required("previous", id(item.previous));
    writer.required("subject", history.commits[item.commit].subject);
  }
};

void fields(JsonWriter& writer, const In<Change>& change) {
  change.common_fields(writer);
  writer.required("metric", change.item.metric);
  writer.required("ratio", rounded(change.item.ratio(), 5));
  writer.required("before", rounded(change.item.before, 5));
  writer.required("after", rounded(change.item.after, 5));
}

void fields(JsonWriter& writer, const In<Outage>& outage) {
  outage.common_fields(writer);
  writer.required("fixed", outage.id(outage.item.fixed));
}

void fields(JsonWriter& writer, const In<Changes>& found) {
  const auto with_history = [&]<class T>(const std::vector<T>& items) {
    std::vector<In<T>> all;
    all.reserve(items.size());
    for (const T& item : items) all.push_back({found.history, item});
    return all;
  };
  writer.required("changes", with_history(found.item.changes));
  writer.required("failures", with_history(found.item.failures));
  writer.required("damaged", found.history.damaged);
}

}  // namespace

Changes find_changes(const History& history) {
  Changes found;
  for (Index i = 0; i < std::ssize(history.series); ++i) {
    found.noise.push_back(add_time_steps(history.series[i], i, found.changes));
    add_error_steps(history.series[i], i, found.changes);
    add_failures(history.series[i], i, found.failures);
  }
  std::ranges::stable_sort(found.changes, std::greater(),
                           [](const Change& change) { return std::abs(std::log(change.ratio())); });
  return found;
}

std::string changes_text(const History& history, const Changes& found) {
  Table table({"case", "testbed", "metric", ">change", "commits", "subject"});
  const auto add = [&](const auto& item, std::string_view metric, const std::string& change) {
    const Record& record = history.series[item.series].latest;
    const Commit& commit = history.commits[item.commit];
    const std::optional<Index> previous = item.previous;
    table.add(
        {history.series[item.series].id_at(item.commit), record.timing.testbed.substr(0, 6),
         std::string(metric), change,
         fmt::format("{:.12}..{:.12}", previous ? history.commits[*previous].id : "", commit.id),
         commit.subject});
  };
  for (const Outage& outage : found.failures)
    add(outage, "failure", outage.fixed ? "fixed" : "failing");
  for (const Change& change : found.changes)
    add(change, name_of(change.metric), fmt::format("{:+.1f}%", 100 * (change.ratio() - 1)));
  return (found.changes.empty() && found.failures.empty() ? "" : table.text() + '\n') +
         fmt::format("{} step(s) and {} failure(s) in {} series over {} commits.\n",
                     found.changes.size(), found.failures.size(), history.series.size(),
                     history.commits.size());
}

std::string changes_json(const History& history, const Changes& found) {
  return to_json(In<Changes>{history, found}, true);
}

}  // namespace kg
