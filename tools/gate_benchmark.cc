// Scores the timing gate, live, on 50 cases of the built-in CPU kernels; and compare.py beside it.
#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include <chrono>
#include <cstring>
#include <random>
#include <thread>

#include "base/host.h"
#include "base/scratch_folder.h"
#include "base/statistics.h"
#include "base/table.h"
#include "bench/pairing/paired.h"
#include "driver/run/execute.h"
#include "results/gate/diff.h"
#include "suite/protocol/exit_code.h"

namespace kg {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

// With two variants each, or four for the products.
constexpr const char* kConfig = R"(workloads = ["score"]
[workload.score]
matmul = ['128x256:256x256_n"compute"', '64x64:64x64_n"compute"', '1x2048:2048x2048_n"memory"',
          '12x64:64x64_n"1 us"', '6x32:32x256_n"1 us"']
conv = ['mb1ic32ih28oc32kh3ph1n"compute"', 'g96mb1ic96ih28oc96kh3ph1n"memory"']
deconv = ['mb1ic64ih8oc32kh4sh2ph1n"compute"']
softmax = ['64x512_n"compute"', '4x512_n"1 us"', '512x2048_n"memory"']
layer_norm = ['128x768_n"memory"', '1024x2048_n"memory"', '8x768_n"1 us"']
rms_norm = ['32x4096_n"memory"', '512x4096_n"memory"', '2x4096_n"1 us"']
)";

struct Options {
  std::string experiment = "same", compare_py;
  int runs = 10, threads = 1;
  double slowdown = 5;
  bool strict = false, neighbour = false;
};

// On every core, bursts of 1 to 30 ms of copying through the caches, half of the time.
std::vector<std::jthread> start_neighbours() {
  const auto disturb = [](const std::stop_token& stop) {
    std::vector<char> memory(64U << 20U, 1);
    std::mt19937 random(std::random_device{}());
    const auto spell = [&] {
      return std::chrono::milliseconds(std::uniform_int_distribution(1, 30)(random));
    };
    while (!stop.stop_requested()) {
      for (const auto end = Clock::now() + spell(); Clock::now() < end;)
        std::memcpy(&memory[(random() % 32) << 20U], &memory[(32 + random() % 32) << 20U],
                    1U << 20U);
      std::this_thread::sleep_for(spell());
    }
  };
  std::vector<std::jthread> threads(usable_cores());
  for (std::jthread& thread : threads) thread = std::jthread(disturb);
  return threads;
}

struct Tally {
  Index cases = 0, blocked = 0, inconclusive = 0;
  std::vector<double> ratios;

  void add(Timing timing, double ratio, bool passes) {
    ++cases;
    blocked += passes ? 0 : 1;
    inconclusive += timing == Timing::inconclusive ? 1 : 0;
    ratios.push_back(ratio);
  }
};

struct TestResult {
  std::optional<double> p;
};
void fields(JsonReader& reader, TestResult& test) { reader.optional("time_pvalue", test.p); }

struct Measurement {
  double base = 0, head = 0;
};
void fields(JsonReader& reader, Measurement& measurement) {
  reader.required("real_time", measurement.base);
  reader.required("real_time_other", measurement.head);
}

struct ComparePyRow {
  std::string name;
  TestResult test;
  std::vector<Measurement> measurements;
};
void fields(JsonReader& reader, ComparePyRow& row) {
  reader.required("name", row.name);
  reader.required("utest", row.test);
  reader.required("measurements", row.measurements);
}

class Score {
 public:
  explicit Score(Options options) : options_(std::move(options)) {
    const fs::path here = this_program().parent_path();
    const bool slowed = options_.experiment == "slower";
    const fs::path suite =
        slowed ? here / "slowed_suite" : here.parent_path() / "bin/kernelgate-cpu";
    base_ = copy(suite, "base-0");
    if (options_.experiment != "layout")
      heads_ = {copy(suite, fmt::format("head-{}", options_.slowdown))};
    for (const auto& file : fs::directory_iterator(here)) {
      if (options_.experiment == "layout" && file.path().filename().string().starts_with("layout_"))
        heads_.push_back(file);
    }
    selection_ = {.config = folder_.write("kernelgate.toml", kConfig),
                  .variants = fmt::format("^(f32_avx2|f32_avx512|int8_avx2|int8_avx512_vnni){}$",
                                          slowed ? "_slowed" : ""),
                  .threads = options_.threads,
                  .strict = options_.strict};
    const Plan plan = plan_for(heads_.front());
    checked_.records = check_into_records(plan, plan.cases, true);
  }

  void run() {
    const auto neighbours = options_.neighbour ? start_neighbours() : std::vector<std::jthread>();
    const auto start = Clock::now();
    int blocked_runs = 0;
    for (int i = 0; i < options_.runs; ++i) {
      const Index before = tallies_["all"].blocked;
      const fs::path& head = heads_[i % heads_.size()];
      options_.compare_py.empty() ? gate(head) : compare_py(head);
      blocked_runs += tallies_["all"].blocked > before ? 1 : 0;
    }
    Table table({"kind", ">cases", ">blocked", ">share", ">inconclusive", ">median ratio"});
    for (const auto& [kind, tally] : tallies_) {
      if (tally.cases == 0) throw InputError("no case ran: this benchmark needs the AVX2 variants");
      table.add({kind, std::to_string(tally.cases), std::to_string(tally.blocked),
                 fmt::format("{:.2f}%", 100.0 * static_cast<double>(tally.blocked) /
                                            static_cast<double>(tally.cases)),
                 std::to_string(tally.inconclusive), fmt::format("{:.4f}", median(tally.ratios))});
    }
    fmt::print("{}{} of {} runs blocked; {:.3f} s a case\n", table.text(), blocked_runs,
               options_.runs,
               std::chrono::duration<double>(Clock::now() - start).count() /
                   static_cast<double>(tallies_["all"].cases));
  }

 private:
  // Two builds never share their pages of code.
  fs::path copy(const fs::path& suite, const std::string& name) const {
    fs::copy_file(suite, folder_.path() / name);
    return folder_.path() / name;
  }

  Plan plan_for(const fs::path& suite) const {
    return make_plan(selection_, read_config(selection_.config), {suite});
  }

  void count(const Record& record, Timing timing, double ratio, bool passes) {
    for (const std::string& kind : {record.name, std::string("all")})
      tallies_[kind].add(timing, ratio, passes);
    const bool is_wrong = passes == (options_.experiment == "slower");
    if (is_wrong && options_.compare_py.empty())
      fmt::print(stderr, "{} {}: {:.4f}\n", name_of(timing), record.id(), ratio);
  }

  void gate(const fs::path& head) {
    const Plan plan = plan_for(head);
    Run run = checked_;
    time_against(plan, {base_from(plan, "base", {base_})}, run);
    const Diff result = against_nothing(run);
    for (const CaseDiff& compared : result.cases) {
      if (compared.head->is_failure()) throw InputError(compared.id + ": " + compared.detail);
      if (compared.time)
        count(*compared.head, compared.time->timing, compared.time->ratio,
              compared.outcome() == Outcome::pass);
    }
  }

  static void must_run(const std::vector<std::string>& words) {
    const Finished finished = run_to_end({words});
    if (finished.code != 0) throw InputError(words.front() + ": " + finished.errors);
  }

  // As its guide says: 9 repetitions, and slower where the U test has p < 0.05.
  void compare_py(const fs::path& head) {
    const std::string before = folder_.path() / "base.json";
    const std::string after = folder_.path() / "head.json";
    const std::string report = folder_.path() / "report.json";
    for (const auto& [suite, out] : {std::pair(base_, before), {head, after}}) {
      must_run({suite, "--config", selection_.config, "--variant", selection_.variants,
                "--benchmark_repetitions=9", "--benchmark_min_time=0.01s",
                "--benchmark_out=" + out});
    }
    must_run({options_.compare_py, "--dump_to_json", report, "benchmarks", before, after});
    for (const auto& row :
         from_json<std::vector<ComparePyRow>>(read_text(report, 1U << 30U), report)) {
      const auto record = std::ranges::find(
          checked_.records, row.name, [](const Record& r) { return r.id() + "/manual_time"; });
      if (!row.test.p || record == checked_.records.end()) continue;
      std::vector<double> ratios;
      ratios.reserve(row.measurements.size());
      for (const Measurement& measurement : row.measurements)
        ratios.push_back(measurement.head / measurement.base);
      const bool is_slower = row.test.p.value_or(1) < 0.05 && median(ratios) > 1;
      count(*record, is_slower ? Timing::slower : Timing::same, median(ratios), !is_slower);
    }
  }

  Options options_;
  ScratchFolder folder_;
  fs::path base_;
  std::vector<fs::path> heads_;
  Selection selection_;
  Run checked_;
  std::map<std::string, Tally> tallies_;
};

}  // namespace
}  // namespace kg

int main(int argc, char** argv) {
  return kg::exit_code_of([&] {
    kg::Options options;
    CLI::App app("Scores the timing gate.");
    app.add_option("experiment", options.experiment, "How the head differs from the base")
        ->check(CLI::IsMember({"same", "layout", "slower"}));
    app.add_option("--runs", options.runs)->check(CLI::PositiveNumber);
    app.add_option("--slowdown", options.slowdown, "In percent, for `slower`");
    app.add_option("--threads", options.threads);
    app.add_flag("--strict", options.strict);
    app.add_flag("--neighbour", options.neighbour, "Beside a bursty neighbour on every core");
    app.add_option("--compare-py", options.compare_py, "Score this program in place of the gate");
    try {
      app.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      return app.exit(error) == 0 ? kg::Outcome::pass : kg::Outcome::bad_input;
    }
    kg::Score(options).run();
    return kg::Outcome::pass;
  });
}
