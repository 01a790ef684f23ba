#include "results/report/comparison.h"

#include <gmock/gmock.h>

namespace kg {
namespace {

using testing::HasSubstr;

Record timed(const char* variant, const char* precision, const char* problem, double time,
             double snr, Index uses = 1) {
  return {.op = "conv",
          .variant = variant,
          .problem = problem,
          .precision = precision,
          .peer = std::string_view(variant).ends_with("vendor"),
          .workload = "net",
          .uses = uses,
          .accuracy = {.snr_db = snr},
          .timing = {.time_ns = time}};
}

TEST(Comparison, MarksWhatNothingBeatsOnBothSpeedAndError) {
  const kg::Run run{
      .records = {timed("slow", "f32", "p", 90, 130.4), timed("quick", "f32", "p", 50, 130),
                  timed("vendor", "f32", "p", 100, 140), timed("rough", "int8", "p", 10, 35),
                  timed("poor", "bf16", "p", 60, 50)}};
  std::string unbeaten;
  const auto problems = standings(run);
  for (const Standing& standing : problems.at(0))
    unbeaten += standing.unbeaten ? standing.record->variant + " " : "";
  EXPECT_EQ(unbeaten, "rough quick vendor ");
  EXPECT_EQ(problems[0][0].speed_up, std::nullopt);
  EXPECT_EQ(problems[0][1].speed_up, 2);
}

TEST(Comparison, TotalsAreWeightedAndCompareOnlySharedShapes) {
  const kg::Run run{
      .records = {timed("own", "f32", "p", 10, 130, 3), timed("vendor", "f32", "p", 40, 130, 3),
                  timed("own", "f32", "q", 70, 130), timed("vendor", "f32", "q", 70, 130),
                  timed("own", "f32", "r", 1000, 130)}};
  EXPECT_THAT(
      comparison_json(run),
      HasSubstr(
          R"("variant":"own","shapes":3,"of_shapes":3,"time_ns":1100,"speed_up":1.9,"geometric_mean":2,"worst":1)"));
  EXPECT_THAT(comparison_json(run), HasSubstr(R"("peer":false)"));
}

}  // namespace
}  // namespace kg
