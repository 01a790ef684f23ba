#include "history/steps.h"

#include <gmock/gmock.h>

#include <cmath>
#include <filesystem>
#include <fstream>

#include <kernelgate/random.h>

namespace kg {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

// One value in fifty is a spike.
std::vector<double> noisy(Index size, Index seed, double noise = 0.03) {
  const Random random(seed);
  std::vector<double> values(size);
  for (Index i = 0; i < size; ++i)
    values[i] = noise * random.normal(i) + (random.uniform(~i) < 0.02 ? 0.5 : 0);
  return values;
}

std::vector<double> raised(std::vector<double> values, Index first, Index end, double by) {
  for (Index i = first; i < end; ++i) values[i] += by;
  return values;
}

std::vector<Index> places(const std::vector<double>& values) {
  std::vector<Index> all;
  for (const Step& step : find_steps(values, 0.03).steps) all.push_back(step.at);
  return all;
}

TEST(Steps, StaysQuietOnNoiseOfAnyLength) {
  for (const Index size : {6, 10, 20, 60, 300, 2000}) {
    int loud = 0;
    for (Index seed = 0; seed < 1000; ++seed) loud += places(noisy(size, seed)).empty() ? 0 : 1;
    EXPECT_LT(loud, 10) << size;
  }
}

TEST(Steps, PlacesATenPercentStepInThreePercentNoise) {
  for (const Index size : {30, 100, 2000}) {
    int placed = 0;
    for (Index seed = 0; seed < 400; ++seed) {
      const Index at = Random(~seed).between(0, 10, size - 10);
      const auto found = places(raised(noisy(size, seed), at, size, std::log(1.1)));
      placed += found.size() == 1 && std::abs(found[0] - at) <= 2 ? 1 : 0;
    }
    EXPECT_GE(placed, 380) << size;
  }
}

TEST(Steps, ALevelLastsThreeValues) {
  const std::vector<double> flat(500);
  for (const Index first : {0, 250, 498})
    EXPECT_THAT(places(raised(flat, first, first + 2, 1)), IsEmpty());
  EXPECT_THAT(places(raised(flat, 250, 253, 1)), ElementsAre(250, 253));
  EXPECT_THAT(places(raised(flat, 497, 500, 1)), ElementsAre(497));
  EXPECT_THAT(places({0, 0.01, -0.01, 0.7, 0.71, 0.7}), ElementsAre(3));
}

TEST(Steps, FindsEachOfSeveralAndItsLevels) {
  const auto values =
      raised(raised(raised(noisy(300, 1, 0.01), 40, 300, 0.2), 48, 300, 0.2), 200, 300, -0.1);
  EXPECT_THAT(places(values), ElementsAre(40, 48, 200));
  EXPECT_NEAR(find_steps(values, 0.03).steps.at(2).after, 0.3, 0.005);
  EXPECT_NEAR(find_steps(values, 0.03).noise, 0.01, 0.002);
}

TEST(Steps, WanderingNoiseIsNoStep) {
  int loud = 0;
  for (Index seed = 0; seed < 200; ++seed) {
    std::vector<double> values(500);
    for (Index i = 1; i < 500; ++i)
      values[i] = 0.5 * values[i - 1] + 0.025 * Random(seed).normal(i);
    loud += places(values).empty() ? 0 : 1;
  }
  EXPECT_LE(loud, 10);
}

TEST(Steps, FindsWhatOtherProjectsFoundInTheirHistories) {
  const char* data = std::getenv("KERNELGATE_TEST_DATA");
  if (data == nullptr)
    GTEST_SKIP() << "set KERNELGATE_TEST_DATA to a folder that holds history/*.csv";
  const std::map<std::string, std::vector<Index>> known{{"mozilla_runs1", {111}},
                                                        {"mozilla_runs2", {899, 972, 1551}},
                                                        {"mozilla_runs3", {24, 98}},
                                                        {"tigerbeetle", {15, 71}}};
  for (const auto& [name, steps] : known) {
    std::ifstream file(std::filesystem::path(data) / "history" / (name + ".csv"));
    std::vector<double> logs;
    for (std::string line; std::getline(file, line);) {
      if (!line.starts_with("index"))
        logs.push_back(std::log(std::stod(line.substr(line.find(',') + 1))));
    }
    const auto found = places(logs);
    for (const Index at : steps) {
      EXPECT_THAT(found,
                  testing::Contains(testing::AllOf(testing::Ge(at - 3), testing::Le(at + 3))))
          << name;
    }
    EXPECT_THAT(found, testing::Each(testing::Gt(12))) << name;
  }
}

}  // namespace
}  // namespace kg
