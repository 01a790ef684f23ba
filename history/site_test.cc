#include "history/site.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <set>

#include <kernelgate/error.h>

#include "base/file.h"
#include "base/scratch_folder.h"
#include "history/browser.h"
#include "history/sample_runs.h"
#include "history/store.h"

namespace kg {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

constexpr const char* kHostile = "</script><img src=x onerror=alert(1)><!--";

class Site : public testing::Test {
 protected:
  // Over two columns of tiles.
  void fill(int first, int end) const {
    for (int i = first; i < end; ++i) {
      kg::Run run = sample_run(fmt::format("c{}", i),
                               {sample_record("steady", "p", 5000),
                                sample_record("slows", "p", i < 100 ? 1000 : 1250),
                                sample_record("drifts", kHostile, 2000, i < 50 ? 0.2 : 0.3),
                                sample_record("recovers", "p", i / 20 == 1 ? 900 : 300),
                                sample_record(i < 90 ? "old_name" : "new_name", "p", 700),
                                {.op = "conv",
                                 .variant = "gpu",
                                 .problem = "p",
                                 .status = Status::unavailable,
                                 .reason = "no GPU"}});
      if (i < 80) run.records.push_back(sample_record("dropped", "q", 700));
      run.subject = i == 100 ? kHostile : "Tidy";
      publish(run, folder.path() / "store");
    }
    write_site(read_history(folder.path() / "store", Git(folder.path())),
               "https://example.invalid/commit/", site);
  }

  std::string shown(const std::string& fragment, const fs::path& page = "index.html") const {
    const std::string markup = rendered(site / page, fragment);
    const std::size_t start = markup.find("<main");
    return markup.substr(start, markup.find("</main>") - start);
  }

  ScratchFolder folder;
  fs::path site = folder.path() / "site";
};

TEST_F(Site, ANewRunReplacesOnlyTheLastTilesAndNoOtherPage) {
  fill(0, 130);
  const auto tiles = [&] {
    return std::set<fs::path>{fs::directory_iterator(site / "kernelgate-tiles"), {}};
  };
  std::set<fs::path> all = tiles();
  fill(130, 131);
  EXPECT_EQ(tiles().size(), 2U);
  all.merge(tiles());
  EXPECT_EQ(all.size(), 3U);
  EXPECT_THAT(read_text(site / "index.html", 1U << 30U), Not(HasSubstr("<img")));
  folder.write("site/index.html", "someone's page");
  EXPECT_THROW(fill(0, 0), InputError);
}

TEST_F(Site, EveryViewDrawsInABrowser) {
  if (!has_chromium()) GTEST_SKIP() << "needs chromium";
  fill(0, 140);
  EXPECT_THAT(shown(""),
              AllOf(HasSubstr("2 cases got worse"),
                    testing::ContainsRegex("\\+50.0%.*drifts.*\\+25.0%.*slows.*undone.*recovers.*"
                                           "Renamed.*new_name.*old_name.*No longer run.*dropped"),
                    HasSubstr("&lt;/script&gt;&lt;img"), Not(HasSubstr("<img")),
                    HasSubstr("https://example.invalid/commit/c100")));
  EXPECT_THAT(shown("q=STEADY"), HasSubstr("Nothing got worse"));
  EXPECT_THAT(shown("view=case&case=conv/slows/p"),
              AllOf(HasSubstr("class=\"trace\""), HasSubstr("Time 1.25 µs · error 0.25")));
  EXPECT_THAT(shown("view=commits&base=c99&head=c135"),
              testing::ContainsRegex("slows/p.*1 µs.*1.25 µs.*\\+25.0%"));
  EXPECT_THAT(shown("view=precision&by=shape"),
              AllOf(HasSubstr("new_name"), HasSubstr("recovers ★"), HasSubstr("Roofline")));
  EXPECT_THAT(shown("view=coverage"), testing::ContainsRegex("gpu.*never ran.*no GPU"));
}

TEST_F(Site, AReportIsOnePage) {
  if (!has_chromium()) GTEST_SKIP() << "needs chromium";
  const kg::Run base = sample_run("a", {sample_record("v", "p", 1000)});
  const kg::Run head = sample_run("b", {sample_record("v", "p", 1000, 0.5)});
  folder.write("site/report.html", report_page(head, findings_of(diff(base, head), head)));
  EXPECT_THAT(shown("", "report.html"),
              AllOf(HasSubstr("FAIL: 1 less accurate"), HasSubstr("2.00 times")));
  EXPECT_THAT(shown("view=case&case=conv/v/p", "report.html"), HasSubstr("Time 1 µs · error 0.5"));
}

}  // namespace
}  // namespace kg
