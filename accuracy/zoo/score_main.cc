// Scores the gate and the fixed tolerances on the zoo: `zoo_score FIRST_SEED LAST_SEED`.
// Exits 1 if the gate missed a fault or raised a false alarm.
#include <fmt/format.h>

#include <cstdlib>

#include "accuracy/zoo/zoo.h"

namespace kg::zoo {
namespace {

// How many kernels each fixed tolerance objected to, and last how many the gate did.
std::vector<Index> count_objections(const std::vector<AnyVariant>& variants, bool faulty,
                                    Index first, Index last) {
  std::vector<Index> counts(kg::kToleranceNames.size() + 1);
  for (Index seed = first; seed <= last; ++seed) {
    for (const AnyVariant& variant : variants) {
      const std::string failure = first_failure(variant, seed);
      if (failure.empty() == faulty)
        fmt::print(stderr, "seed {}: {}/{}: {}\n", seed, variant.op->name, variant.name,
                   faulty ? "missed" : failure);
      std::vector<bool> objects = objections(variant, seed);
      objects.push_back(!failure.empty());
      for (std::size_t i = 0; i < counts.size(); ++i) counts[i] += objects[i] ? 1 : 0;
    }
  }
  return counts;
}

bool score(Index first, Index last) {
  const Zoo& zoo = all_kernels();
  const auto caught = count_objections(zoo.faulty, true, first, last);
  const auto alarms = count_objections(zoo.correct, false, first, last);
  const Index faults = (last - first + 1) * std::ssize(zoo.faulty);
  fmt::print("| Rule | Faults caught of {} | False alarms of {} |\n|---|---|---|\n", faults,
             (last - first + 1) * std::ssize(zoo.correct));
  for (std::size_t i = 0; i < caught.size(); ++i) {
    fmt::print("| {} | {} | {} |\n", i + 1 < caught.size() ? kg::kToleranceNames[i] : "kernelgate",
               caught[i], alarms[i]);
  }
  return caught.back() == faults && alarms.back() == 0;
}

}  // namespace
}  // namespace kg::zoo

int main(int argc, char** argv) try {
  if (argc != 3) throw std::runtime_error("give the first and the last seed");
  const kg::Index first = kg::parse_integer(argv[1], "the first seed", 0);
  return kg::zoo::score(first, kg::parse_integer(argv[2], "the last seed", first)) ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "zoo_score: %s\n", error.what());
  return 2;
}
