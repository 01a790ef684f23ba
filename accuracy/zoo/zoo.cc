#include "accuracy/zoo/zoo.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmath>
#include <stdexcept>

#include "accuracy/check/checker.h"
#include "kernels/sweep/edge_sweep.h"

namespace kg::zoo {
namespace {

bool is_cheap(const SweptShape& shape) {
  constexpr double kMostOperations = 7e5;
  return shape.role != SweepRole::brief && shape.problem->operations() <= kMostOperations &&
         shape.problem->signature({}).output.size() <= kLongAxis;
}

// What a child process found. It is in shared memory, so that it outlasts a crash.
struct SweepReport {
  bool is_in_kernel = false;
  bool is_cut_short = false;  // By a crash, or an exception of the harness.
  bool has_wanted_kind = false;
  std::array<char, 4096> first_failure{};
  std::array<bool, kToleranceNames.size()> objections{};

  std::string text() const {
    if (!is_cut_short) return first_failure.data();
    return is_in_kernel ? "a crash of the kernel" : "a crash of the harness";
  }
};

AnyVariant marking_its_calls(AnyVariant variant, volatile bool& is_in_kernel) {
  variant.bind = [bind = variant.bind, &is_in_kernel](const Problem& problem,
                                                      const Binding& constants, const Binding& all,
                                                      Context& context) {
    return [call = bind(problem, constants, all, context), &is_in_kernel] {
      is_in_kernel = true;
      try {
        call();
      } catch (...) {
        is_in_kernel = false;
        throw;
      }
      is_in_kernel = false;
    };
  };
  return variant;
}

// Returns whether the sweep is to go on.
using Visit = std::function<bool(const AnyVariant&, const SweptShape&, SweepReport&)>;

void sweep(const AnyVariant& variant, std::uint64_t seed, Shapes shapes, const Visit& visit,
           SweepReport& report) {
  for (const SweptShape& shape : fit_sweep(designed_sweep(*variant.op, seed), variant).shapes) {
    if (shapes == Shapes::cheap && !is_cheap(shape)) continue;
    if (!visit(variant, shape, report)) return;
  }
}

SweepReport sweep_in_child(const AnyVariant& variant, std::uint64_t seed, Shapes shapes,
                           const Visit& visit) {
  void* memory =
      mmap(nullptr, sizeof(SweepReport), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::runtime_error("cannot map memory for a child process");
  SweepReport& shared = *new (memory) SweepReport;
  const pid_t child = fork();
  if (child < 0) throw std::runtime_error("cannot start a child process");
  if (child == 0) {
    const rlimit no_core{0, 0};
    setrlimit(RLIMIT_CORE, &no_core);
    const auto thrown = failure_from([&] {
      sweep(marking_its_calls(variant, shared.is_in_kernel), seed, shapes, visit, shared);
    });
    _exit(thrown ? 1 : 0);
  }
  int status = 0;
  waitpid(child, &status, 0);
  SweepReport report = shared;
  munmap(memory, sizeof(SweepReport));
  report.is_cut_short = status != 0;
  return report;
}

// Also puts the sweep's first failure in the report.
std::vector<Failure> failures_on(const AnyVariant& variant, const SweptShape& shape,
                                 std::uint64_t seed, SweepReport& report) {
  const Problem& problem = *shape.problem;
  const Candidate candidate{&variant};
  std::vector<Failure> failures =
      check(problem, {&candidate, 1},
            {.seed = seed, .stands_alone = false, .is_brief = shape.role == SweepRole::brief})
          .front()
          .failures;
  if (!failures.empty() && report.first_failure.front() == '\0') {
    failures.front().problem = problem.text();
    failures.front().text().copy(report.first_failure.data(), report.first_failure.size() - 1);
  }
  return failures;
}

}  // namespace

const Zoo& all_kernels() {
  static const Zoo kZoo = [] {
    Zoo zoo;
    for (const auto add : {add_float_dots, add_integer_dots, add_winograd, add_row_ops,
                           add_shape_faults, add_attention, add_narrow_sums, add_threads_and_caches,
                           add_declared_algorithms, add_custom_ops})
      add(zoo);
    validate(zoo.correct);
    std::vector<AnyVariant> faulty;
    faulty.reserve(zoo.faulty.size());
    for (const FaultyKernel& kernel : zoo.faulty) faulty.push_back(kernel.variant);
    validate(faulty);
    return zoo;
  }();
  return kZoo;
}

std::string first_failure(const AnyVariant& variant, std::uint64_t seed, Shapes shapes) {
  const auto until_a_failure = [seed](const AnyVariant& marked, const SweptShape& shape,
                                      SweepReport& report) {
    return failures_on(marked, shape, seed, report).empty();
  };
  return sweep_in_child(variant, seed, shapes, until_a_failure).text();
}

std::string why_missed(const FaultyKernel& kernel, std::uint64_t seed) {
  const auto until_its_kind = [&](const AnyVariant& marked, const SweptShape& shape,
                                  SweepReport& report) {
    const std::vector<Failure> failures = failures_on(marked, shape, seed, report);
    report.has_wanted_kind = std::ranges::count(failures, kernel.kind, &Failure::kind) > 0;
    return !report.has_wanted_kind;
  };
  const SweepReport report = sweep_in_child(kernel.variant, seed, kernel.shapes, until_its_kind);
  const bool kernel_crashed = report.is_cut_short && report.is_in_kernel;
  if (report.has_wanted_kind || (kernel.kind == FailureKind::crash && kernel_crashed)) return "";
  const std::string found = report.text();
  return "expected " + std::string(name_of(kernel.kind)) + ", but got " +
         (found.empty() ? "no failure" : found);
}

std::vector<bool> objections(const AnyVariant& variant, std::uint64_t seed, Shapes shapes) {
  const auto by_each_rule = [seed](const AnyVariant& marked, const SweptShape& shape,
                                   SweepReport& report) {
    const Problem& problem = *shape.problem;
    const Numerics& numerics = marked.numerics;
    const TestVector test_vector =
        make_test_vector(*marked.op, problem, numerics, problem.probes(numerics).front(), 0, seed);
    // As in an ordinary test: no guard page next to a buffer, and an output that starts as zeros.
    Stage stage(marked, problem, test_vector.inputs, {.placement = Placement::offset});
    stage.run(std::byte{0});
    const std::vector<double> actual = stage.output().values();
    for (std::size_t rule = 0; rule < kToleranceNames.size(); ++rule) {
      if (report.objections.at(rule)) continue;
      const Tolerance tolerance = tolerance_named(kToleranceNames.at(rule), numerics.output);
      report.objections.at(rule) =
          !tolerance.mismatches(actual, test_vector.expected.front().values, numerics.output)
               .empty();
    }
    return true;
  };
  SweepReport report = sweep_in_child(variant, seed, shapes, by_each_rule);
  if (report.is_cut_short) report.objections.fill(true);
  return {std::from_range, report.objections};
}

}  // namespace kg::zoo
