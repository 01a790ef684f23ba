// Scores the gate and the fixed tolerances on the zoo: `zoo_score FIRST_SEED LAST_SEED
// [--gate-only]`. Exits 1 if the gate missed a fault or raised a false alarm.
#include <fmt/format.h>

#include <cstdlib>

#include "accuracy/zoo/zoo.h"

namespace kg::zoo {
namespace {

// How many kernels each rule objected to.
struct Objections {
  bool asks_tolerances;
  std::array<Index, kToleranceNames.size()> by_tolerance{};
  Index by_gate = 0;

  void add(const AnyVariant& variant, Index seed, Shapes shapes, bool gate_objects) {
    const std::vector<bool> objects =
        asks_tolerances ? objections(variant, seed, shapes) : std::vector<bool>();
    for (std::size_t i = 0; i < objects.size(); ++i) by_tolerance.at(i) += objects[i] ? 1 : 0;
    by_gate += gate_objects ? 1 : 0;
  }
};

void print_mistake(const AnyVariant& variant, Index seed, const std::string& mistake) {
  if (!mistake.empty())
    fmt::print(stderr, "seed {}: {}/{}: {}\n", seed, variant.op->name, variant.name, mistake);
}

bool score(Index first, Index last, bool with_tolerances) {
  const Zoo& zoo = all_kernels();
  Objections caught{with_tolerances};
  Objections alarms{with_tolerances};
  for (Index seed = first; seed <= last; ++seed) {
    for (const FaultyKernel& kernel : zoo.faulty) {
      const std::string miss = why_missed(kernel, seed);
      print_mistake(kernel.variant, seed, miss);
      caught.add(kernel.variant, seed, kernel.shapes, miss.empty());
    }
    for (const AnyVariant& variant : zoo.correct) {
      const std::string alarm = first_failure(variant, seed);
      print_mistake(variant, seed, alarm);
      alarms.add(variant, seed, Shapes::cheap, !alarm.empty());
    }
  }
  const Index seeds = last - first + 1;
  const Index faults = seeds * std::ssize(zoo.faulty);
  fmt::print("| Rule | Faults caught of {} | False alarms of {} |\n|---|---|---|\n", faults,
             seeds * std::ssize(zoo.correct));
  for (std::size_t i = 0; with_tolerances && i < kToleranceNames.size(); ++i) {
    fmt::print("| {} | {} | {} |\n", kToleranceNames.at(i), caught.by_tolerance.at(i),
               alarms.by_tolerance.at(i));
  }
  fmt::print("| kernelgate | {} | {} |\n", caught.by_gate, alarms.by_gate);
  return caught.by_gate == faults && alarms.by_gate == 0;
}

}  // namespace
}  // namespace kg::zoo

int main(int argc, char** argv) try {
  const bool is_gate_only = argc == 4 && std::string_view(argv[3]) == "--gate-only";
  if (argc != 3 && !is_gate_only) throw std::runtime_error("give the first and the last seed");
  const kg::Index first = kg::parse_integer(argv[1], "the first seed", 0);
  return kg::zoo::score(first, kg::parse_integer(argv[2], "the last seed", first), !is_gate_only)
             ? 0
             : 1;
} catch (const std::exception& error) {
  fmt::print(stderr, "zoo_score: {}\n", error.what());
  return 2;
}
