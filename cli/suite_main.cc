// The `main` of every suite: a worker, a GoogleTest program or a Google Benchmark program.
#include <benchmark/benchmark.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <iostream>
#include <span>

#include "accuracy/floating_point.h"
#include "cli/arguments.h"
#include "cli/exit_code.h"
#include "cli/runners.h"
#include "driver/host.h"
#include "driver/serve.h"

namespace kg {

// The suite's compiler and flags, from kernelgate_add_suite.
extern const char* const kSuiteBuild;

namespace {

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
  std::optional<Selection> selection = parse_suite_line(argc, argv);
  if (!selection) return Outcome::pass;
  selection->suites = {this_program()};
  selection->no_timing = !as_benchmarks;
  const Plan plan = make_plan(*selection, read_config(selection->config), {});
  return as_benchmarks ? run_as_benchmarks(plan) : run_as_tests(plan);
}

}  // namespace
}  // namespace kg

int main(int argc, char** argv) {
  return kg::exit_code_of([&] { return kg::suite_main(argc, argv); });
}
