#include "results/format/run_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/file.h"
#include "results/format/google_benchmark.h"
#include "results/format/record_json.h"

namespace kg {

template <class Io, Is<Shard> S>
static void fields(Io& io, S& shard) {
  io.required("number", shard.number);
  io.required("count", shard.count);
  io.required("all", shard.all);
  if constexpr (std::is_same_v<Io, JsonReader>) {
    if (shard.number < 1 || shard.number > shard.count || shard.count > kMostShards)
      io.fail("there is no such shard");
  }
}

template <class Io, Is<Scope> S>
static void fields(Io& io, S& scope) {
  io.optional("suites", scope.suites);
  io.optional("ops", scope.ops);
  io.optional("variants", scope.variants);
  io.optional("workloads", scope.workloads);
  io.optional("left_out", scope.left_out);
  io.optional("config", scope.config);
  io.optional("defaults", scope.defaults);
  io.optional("by_default", scope.by_default);
}

namespace {

constexpr std::uintmax_t kLargestFile = std::uintmax_t{1} << 30U;

// Checks each record while the reader still stands on its line.
struct CheckedRecord {
  Record record;
};

void fields(JsonReader& reader, CheckedRecord& checked) {
  const Record& record = checked.record;
  fields(reader, checked.record);
  if (record.timing.time_ns && *record.timing.time_ns <= 0)
    reader.fail("time_ns must be positive or null");
  if (std::ranges::any_of(record.timing.samples_ns, [](double time) { return time <= 0; }))
    reader.fail("samples_ns must be positive");
  if (record.status == Status::ok && !record.is_foreign() &&
      (record.accuracy.cases < 1 || record.accuracy.figures.empty())) {
    reader.fail("a record that is ok needs its cases and figures");
  }
  for (const ErrorStats& figures : record.accuracy.figures) {
    if (figures.samples < 0 || figures.rms < 0 || figures.misrounded < 0) {
      reader.fail("error figures cannot be negative");
    }
  }
}

void records(JsonWriter& writer, const Run& run) { writer.required("records", run.records); }

void records(JsonReader& reader, Run& run) {
  std::vector<CheckedRecord> all;
  reader.required("records", all);
  std::set<std::string> seen;
  for (std::size_t i = 0; i < all.size(); ++i) {
    const Record& record = run.records.emplace_back(std::move(all[i].record));
    if (!seen.insert(record.id() + " " + record.architecture).second) {
      reader.fail_at("records", i, record.id() + " appears twice");
    }
  }
}

void format(JsonWriter& writer) { writer.required("format", kFormat); }

void format(JsonReader& reader) {
  int stored = 0;
  reader.required("format", stored);
  if (stored > kFormat) {
    reader.fail(
        fmt::format("format {} is newer than this kernelgate, which reads up to {}: upgrade it",
                    stored, kFormat));
  }
  if (stored < 1) reader.fail(fmt::format("there is no format {}", stored));
}

}  // namespace

template <class Io, Is<Run> R>
static void fields(Io& io, R& run) {
  format(io);
  io.optional("baseline", run.is_baseline);
  if (!run.is_baseline) {
    io.required("commit", run.commit);
    io.optional("modified", run.modified);
    io.optional("modified_files", run.modified_files);
    io.required("date", run.date);
    io.optional("versions", run.versions);
    io.required("machine", run.machine);
    io.required("scope", run.scope);
    io.optional("seed", run.seed);
    io.optional("one_draw", run.one_draw);
    io.optional("shard", run.shard);
    io.optional("against", run.against);
    io.optional("max_slowdown", run.max_slowdown);
    io.optional("published", run.published);
    io.optional("subject", run.subject);
    io.optional("incomplete", run.incomplete);
    io.optional("notes", run.notes);
    io.required("expected", run.expected);
    io.optional("base_records", run.base_records);
  }
  records(io, run);
}

std::string Version::text() const {
  return fmt::format("{}, commit {}, protocol {}", release, commit.empty() ? "unknown" : commit,
                     protocol);
}

Outcome outcome_of(const Run& run) {
  if (std::ranges::any_of(run.records, &Record::is_failure)) return Outcome::fail;
  return run.incomplete.empty() ? Outcome::pass : Outcome::incomplete;
}

std::string why_a_shard_cannot_pass(const Run& run) {
  const Shard shard = run.shard.value_or(Shard());
  return fmt::format(
      "this is only shard {} of {}: `merge` them all, or give --allow-shard for its own cases",
      shard.number, shard.count);
}

std::string run_text(const Run& run) { return to_json(run, true); }

Run read_run(const std::filesystem::path& path) {
  return parse_run(read_text(path, kLargestFile), path.string());
}

Run parse_run(std::string text, const std::string& source) {
  JsonReader reader(std::move(text), source);
  if (reader.has("benchmarks")) {
    reader.allow_non_finite();
    return read_google_benchmark(reader);
  }
  Run run;
  reader.read(run);
  return run;
}

}  // namespace kg
