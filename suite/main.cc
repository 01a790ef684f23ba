// The `main` of every suite: a worker, a GoogleTest program or a Google Benchmark program.
#include <benchmark/benchmark.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <iostream>
#include <span>

#include "accuracy/harness/floating_point.h"
#include "base/host.h"
#include "driver/plan/selection_options.h"
#include "suite/in_process.h"
#include "suite/protocol/exit_code.h"
#include "suite/runners.h"
#include "suite/serve.h"

namespace kg {

// The suite's compiler and flags, from kernelgate_add_suite.
extern const char* const kSuiteBuild;

namespace {

struct SuiteLine {
  Selection selection;
  std::string own_case;
  Index calls = 0;
};

// After GoogleTest and Google Benchmark have taken their own flags. Nothing once it has printed the
// help or the version.
std::optional<SuiteLine> parse_suite_line(int argc, char** argv) {
  const CommandLine line({.program = this_program().filename(),
                          .summary = "A kernelgate suite: a GoogleTest program or, given any "
                                     "--benchmark_ flag, a Google Benchmark one.",
                          .footer = "",
                          .version = own_version().text()});
  SuiteLine given;
  add_case_options(line.options(), given.selection);
  add_running_options(line.options(), given.selection);
  const Option own_case =
      line.options()
          .value("--in-process", given.own_case,
                 "Check one case in this process, for gdb, valgrind, perf or a sanitizer")
          .shown_as("OP/VARIANT/PROBLEM");
  line.options()
      .value("--calls", given.calls, "Then call its kernel so many times more")
      .between(Index{0}, kLargestSize)
      .needs(own_case);
  return line.parse(argc, argv) ? std::optional(given) : std::nullopt;
}

Outcome suite_main(int argc, char** argv) {
  const StrictFloatingPoint strict;
  const auto has_flag = [&](std::string_view prefix) {
    return std::ranges::any_of(std::span(argv, argc),
                               [&](std::string_view word) { return word.starts_with(prefix); });
  };
  if (has_flag(kWorkerFlag)) {
    serve(kSuiteBuild);
    return Outcome::pass;
  }
  if (has_flag(kReplayFlag)) {
    replay({std::istreambuf_iterator<char>(std::cin), {}});
    return Outcome::pass;
  }
  const bool as_benchmarks = has_flag("--benchmark_");
  if (as_benchmarks) {
    benchmark::Initialize(&argc, argv);
  } else {
    testing::InitGoogleTest(&argc, argv);
  }
  std::optional<SuiteLine> line = parse_suite_line(argc, argv);
  if (!line) return Outcome::pass;
  Selection& selection = line->selection;
  if (!line->own_case.empty()) return run_in_process(line->own_case, selection, line->calls);
  selection.suites = {this_program()};
  selection.no_timing = !as_benchmarks;
  const Plan plan = make_plan(selection, read_config(selection.config), {});
  return as_benchmarks ? run_as_benchmarks(plan) : run_as_tests(plan);
}

}  // namespace
}  // namespace kg

[[gnu::visibility("default")]] int main(int argc, char** argv) {
  return kg::exit_code_of([&] { return kg::suite_main(argc, argv); });
}
