#include "results/report/exports.h"

#include <gmock/gmock.h>

namespace kg {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

Record failed(std::string name, std::string reason) {
  return {.problem = std::move(name), .status = Status::failed, .reason = std::move(reason)};
}

TEST(Exports, UsersTextStaysText) {
  const kg::Run run{
      .records = {failed("=a|<b>\"c\"", "@team `x` [l](http://h) _y_ f32_avx\n\xff\xef\xbf\xbf")}};
  const Diff result = against_nothing(run);
  EXPECT_THAT(markdown_summary(findings_of(result, run)),
              HasSubstr("| **failed** | <code>=a&#124;&#60;b&#62;\"c\"</code> | <code>&#64;team "
                        "&#96;x&#96; &#91;l&#93;(http&#58;//h) &#95;y&#95; f32_avx �"));
  EXPECT_THAT(junit_xml(result),
              AllOf(HasSubstr(R"(name="=a|&#60;b&#62;&#34;c&#34;"><failure)"),
                    HasSubstr("f32_avx ��<"), HasSubstr(R"(tests="1" failures="1" errors="0")")));
  EXPECT_THAT(csv_table(result, run),
              AllOf(HasSubstr(R"(,"'=a|<b>""c""",)"), HasSubstr(R"(,"'@team)")));
}

TEST(Exports, ASummaryLeadsWithTheVerdictAndTheWorstAndAlwaysFits) {
  kg::Run run{.notes = std::vector(500, std::string(9000, '<'))};
  for (int i = 0; i < 5000; ++i) {
    run.records.push_back(
        {.op = "conv",
         .variant = "v",
         .problem = std::to_string(i),
         .accuracy = {.cases = 1},
         .timing = {.time_ns = 10,
                    .paired = Paired{{Timing::slower, 1.1 + i, 0, 0, 4, std::string(2000, '|')}}}});
  }
  const kg::Run base{.is_baseline = true, .records = run.records};
  const std::string text = markdown_summary(findings_of(diff(base, run), run));
  EXPECT_LT(text.size(), 65536U);
  EXPECT_THAT(text,
              testing::StartsWith("## kernelgate: FAIL: 5000 slower.\n\n| Finding | Case "
                                  "| Detail |\n|---|---|---|\n| **slower** | <code>conv/v/4999<"));
  EXPECT_THAT(text, HasSubstr("more are not shown"));
}

TEST(Exports, AGapIsAnErrorInJUnit) {
  EXPECT_THAT(junit_xml(diff({}, {})), AllOf(HasSubstr(R"(errors="1")"), HasSubstr("nothing ran"),
                                             Not(HasSubstr("<failure"))));
}

}  // namespace
}  // namespace kg
