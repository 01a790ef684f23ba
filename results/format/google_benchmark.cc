#include "results/format/google_benchmark.h"

#include <fmt/format.h>

#include <cmath>
#include <map>
#include <set>

#include <kernelgate/hash.h>

#include "base/statistics.h"

namespace kg {
namespace {

struct Cache {
  double size = 0;
};

void fields(JsonReader& reader, Cache& cache) { reader.optional("size", cache.size); }

// The clock rate is left out, since it is read at one moment.
struct Context {
  std::string date, build;
  double cpus = 0;
  std::vector<Cache> caches;
};

void fields(JsonReader& reader, Context& context) {
  reader.optional("date", context.date);
  reader.optional("library_build_type", context.build);
  reader.optional("num_cpus", context.cpus);
  reader.optional("caches", context.caches);
}

struct Row {
  std::string name, run_name, type, aggregate, message;
  std::optional<double> family, instance;
  double nanoseconds = 0, iterations = 0;
  bool error = false, skipped = false;
};

void fields(JsonReader& reader, Row& row) {
  static const std::map<std::string, double> kUnits{
      {"ns", 1}, {"us", 1e3}, {"ms", 1e6}, {"s", 1e9}};
  // A user's counters are numbers among the row's own keys, after them, and may have any name.
  const auto unless_counter = [&](std::string_view key, auto& value) {
    if (!reader.has_number(key) && reader.has(key)) reader.required(key, value);
  };
  reader.required("name", row.name);
  row.run_name = row.name;
  unless_counter("run_name", row.run_name);
  unless_counter("run_type", row.type);
  unless_counter("aggregate_name", row.aggregate);
  if (!row.type.empty()) {
    reader.optional("family_index", row.family);
    reader.optional("per_family_instance_index", row.instance);
  }
  reader.optional("iterations", row.iterations);
  unless_counter("error_occurred", row.error);
  unless_counter("skipped", row.skipped);
  unless_counter(row.error ? "error_message" : "skip_message", row.message);
  std::optional<double> time;
  std::string unit = "ns";
  reader.optional("real_time", time);
  unless_counter("time_unit", unit);
  if (!kUnits.contains(unit)) reader.fail(fmt::format("unknown time unit \"{}\"", unit));
  row.nanoseconds = time.value_or(0) * kUnits.at(unit);
}

// Before 2019, only a name's ending told an aggregate from a repetition.
void name_old_aggregates(std::vector<Row>& rows) {
  std::set<std::string> names;
  for (const Row& row : rows) names.insert(row.name);
  for (Row& row : rows) {
    const std::size_t split = row.name.rfind('_');
    if (!row.aggregate.empty() || row.type == "iteration" || split == std::string::npos) continue;
    const std::string stem = row.name.substr(0, split);
    const std::string ending = row.name.substr(split + 1);
    const bool is_statistic = (ending == "mean" || ending == "median" || ending == "stddev") &&
                              names.contains(stem + "_mean") && names.contains(stem + "_stddev");
    if (!is_statistic && row.type != "aggregate" && ending != "BigO" && ending != "RMS") continue;
    row.run_name = stem;
    row.aggregate = ending;
  }
}

bool is_time(double nanoseconds) { return std::isfinite(nanoseconds) && nanoseconds > 0; }

// Google Benchmark 1.7 can skip only with an error, so a suite names the status in its message.
Status status_of_error(const std::string& message) {
  for (const Status status : {Status::unavailable, Status::unsupported, Status::known_failure}) {
    if (message.starts_with(fmt::format("{}: ", name_of(status)))) return Status::unsupported;
  }
  return Status::failed;
}

Record record_of(const std::vector<const Row*>& rows) {
  Record record;
  std::map<std::string, const Row*> aggregates;
  for (const Row* row : rows) {
    if (row->error) return {.status = status_of_error(row->message), .reason = row->message};
    if (row->skipped) return {.status = Status::unsupported, .reason = row->message};
    if (!row->aggregate.empty()) {
      aggregates[row->aggregate] = row;
    } else if (is_time(row->nanoseconds)) {
      record.timing.samples_ns.push_back(row->nanoseconds);
    }
  }
  const auto aggregate = [&](const char* name) {
    return aggregates.contains(name) ? aggregates.at(name)->nanoseconds : 0;
  };
  if (!record.timing.samples_ns.empty()) {
    record.timing.time_ns = median(record.timing.samples_ns);
  } else if (const double time = aggregate(is_time(aggregate("median")) ? "median" : "mean");
             is_time(time)) {
    record.timing.time_ns = time;
    record.timing.repetitions = 1;
    // Old versions gave an aggregate the iterations of one repetition, and had at least two.
    if (aggregates.contains("stddev") && std::isfinite(aggregate("stddev"))) {
      const Row& spread = *aggregates.at("stddev");
      record.timing.time_spread = std::abs(spread.nanoseconds) / time;
      record.timing.repetitions =
          spread.type.empty() ? 2
                              : static_cast<Index>(std::fmin(std::fmax(spread.iterations, 2), 1e6));
    }
  } else {
    return {.status = Status::unsupported, .reason = "has no positive time"};
  }
  record.accuracy.cases = 1;
  return record;
}

}  // namespace

Run read_google_benchmark(JsonReader& reader) {
  Context context;
  std::vector<Row> rows;
  reader.optional("context", context);
  reader.required("benchmarks", rows);
  name_old_aggregates(rows);

  std::string machine =
      fmt::format("Google Benchmark, {} build; {} CPUs; caches", context.build, context.cpus);
  for (const Cache& cache : context.caches) machine += fmt::format(" {}", cache.size);
  const Testbed testbed{to_hex(hash(machine)), machine};

  // Two benchmarks can be registered under one name.
  using Key = std::tuple<std::string, std::optional<double>, std::optional<double>>;
  std::map<Key, std::size_t> index;
  std::vector<std::vector<const Row*>> groups;
  for (const Row& row : rows) {
    if (row.aggregate == "BigO" || row.aggregate == "RMS") continue;
    const auto [entry, added] =
        index.try_emplace({row.run_name, row.family, row.instance}, groups.size());
    (added ? groups.emplace_back() : groups[entry->second]).push_back(&row);
  }

  Run run{.date = context.date, .machine = {.cpu = machine, .testbeds = {testbed}}};
  std::map<std::string, int> seen;
  for (const auto& group : groups) {
    Record& record = run.records.emplace_back(record_of(group));
    const std::string& name = group.front()->run_name;
    const int number = ++seen[name];
    record.problem = number == 1 ? name : fmt::format("{} #{}", name, number);
    record.timing.testbed = testbed.id;
  }
  return run;
}

}  // namespace kg
