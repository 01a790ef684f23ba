#include "accuracy/zoo/zoo.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmath>
#include <stdexcept>

#include "accuracy/checker.h"

namespace kg::zoo {
namespace {

constexpr double kMostOperations = 3e6;
constexpr std::size_t kReportBytes = 4096;

// Calls visit(problem, report) until it returns false. `report` is shared with this process.
template <class Visit>
std::pair<std::string, bool> sweep_in_child(const AnyVariant& variant, std::uint64_t seed,
                                            Visit visit) {
  void* shared =
      mmap(nullptr, kReportBytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  const pid_t child = fork();
  if (shared == MAP_FAILED || child < 0) throw std::runtime_error("cannot start a child process");
  if (child == 0) {
    const rlimit no_core{0, 0};
    setrlimit(RLIMIT_CORE, &no_core);
    const auto thrown = failure_from([&] {
      for (const std::string& text : variant.op->edges(seed)) {
        const auto problem = parse_problem(*variant.op, text);
        if (problem->operations() > kMostOperations || !variant.declines(*problem).empty())
          continue;
        if (!visit(*problem, static_cast<char*>(shared))) break;
      }
    });
    _exit(thrown ? 1 : 0);
  }
  int status = 0;
  waitpid(child, &status, 0);
  const std::string report = static_cast<char*>(shared);
  munmap(shared, kReportBytes);
  return {report, status != 0};
}

}  // namespace

const Zoo& all_kernels() {
  static const Zoo kZoo = [] {
    Zoo zoo;
    for (const auto add : {add_float_dots, add_integer_dots, add_winograd, add_row_ops}) add(zoo);
    validate(zoo.correct);
    validate(zoo.faulty);
    return zoo;
  }();
  return kZoo;
}

std::string first_failure(const AnyVariant& variant, std::uint64_t seed) {
  const auto [report, crashed] =
      sweep_in_child(variant, seed, [&](const Problem& problem, char* out) {
        const Candidate candidate{&variant};
        std::vector<Failure> failures =
            check(problem, {&candidate, 1}, {.seed = seed, .stands_alone = false}).front().failures;
        if (failures.empty()) return true;
        failures.front().problem = problem.text();
        failures.front().text().copy(out, kReportBytes - 1);
        return false;
      });
  return crashed ? "crash" : report;
}

std::vector<bool> objections(const AnyVariant& variant, std::uint64_t seed) {
  const auto& rules = kToleranceNames;
  const auto [report, crashed] =
      sweep_in_child(variant, seed, [&](const Problem& problem, char* out) {
        const Numerics& numerics = variant.numerics;
        const Trial trial =
            make_trial(*variant.op, problem, numerics, problem.probes(numerics).front(), 0, seed);
        // As in an ordinary test: no guard page next to a buffer, and an output that starts as
        // zeros.
        Stage stage(variant, problem, trial.inputs, {.placement = Placement::offset});
        stage.run(std::byte{0});
        const std::vector<double> actual = stage.output().values();
        for (std::size_t rule = 0; rule < rules.size(); ++rule) {
          const bool passes =
              out[rule] != 'x' && tolerance_named(rules[rule], numerics.output)
                                      .mismatches(actual, trial.expected.values, numerics.output)
                                      .empty();
          out[rule] = passes ? '.' : 'x';
        }
        return true;
      });
  std::vector<bool> objects(rules.size(), true);
  for (std::size_t rule = 0; rule < rules.size() && !crashed; ++rule)
    objects[rule] = report.at(rule) == 'x';
  return objects;
}

}  // namespace kg::zoo
