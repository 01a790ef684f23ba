// Times the history commands on a generated store, and scores `changes` on the steps planted in it.
// usage: history_benchmark [COMMITS [CASES]]
#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <chrono>
#include <cmath>
#include <random>

#include <kernelgate/descriptor.h>
#include <kernelgate/error.h>
#include <kernelgate/random.h>

#include "base/file.h"
#include "base/host.h"
#include "base/scratch_folder.h"
#include "base/statistics.h"
#include "history/browser.h"
#include "history/changes.h"
#include "history/sample_runs.h"
#include "history/store.h"
#include "suite/protocol/exit_code.h"

namespace kg {
namespace {

constexpr Index kMargin = 10;

class Score {
 public:
  Score(Index commits, Index cases) : commits_(commits), cases_(cases) {}

  void run() {
    for (Index commit = 0; commit < commits_; ++commit)
      publish(run_at(commit), folder_.path() / "store");
    replace_file(folder_.path() / "next.json", run_text(run_at(commits_)));
    fmt::print("{} commits by {} cases\n", commits_, cases_);
    const std::vector<std::string> dashboard{"dashboard", "--store", "store", "--out", "site"};
    time("full rebuild", {dashboard});
    time("publish one run and update the site",
         {{"publish", "next.json", "--store", "store"}, dashboard});
    time("changes", {{"changes", "--store", "store", "--json"}});
    score_steps();
    if (has_chromium()) time_first_page();
  }

 private:
  // Every other case has a step of 10%, up or down.
  Index step_of(Index series) const {
    return series % 2 == 0 ? -1 : Random(7).between(series, kMargin, commits_ - kMargin);
  }

  Run run_at(Index commit) {
    std::vector<Record> records;
    for (Index series = 0; series < cases_; ++series) {
      const double step =
          step_of(series) >= 0 && commit >= step_of(series) ? (series % 4 == 1 ? 1.1 : 0.9) : 1;
      const double time =
          1000 * static_cast<double>(1 + series % 300) * step * (1 + noise_(random_));
      records.push_back(sample_record(fmt::format("f32_v{}", series % 10),
                                      fmt::format("mb1ic{}oc64_ih28oh28kh3ph1", series / 10 + 1),
                                      rounded(time, 5)));
    }
    return sample_run(to_hex(Random(commit).bits(0)) + std::string(24, '0'), std::move(records));
  }

  void time(const char* label, const std::vector<std::vector<std::string>>& commands) const {
    const auto start = std::chrono::steady_clock::now();
    long kibibytes = 0;
    for (std::vector<std::string> words : commands) {
      words.insert(words.begin(), this_program().parent_path() / "../bin/kernelgate");
      int status = 0;
      rusage usage{};
      wait4(spawn({words, folder_.path()}, {-1, -1, -1}), &status, 0, &usage);
      if (status != 0) throw InputError(words[1] + " failed");
      kibibytes = std::max(kibibytes, usage.ru_maxrss);
    }
    fmt::print("{}: {:.2f} s, {} MiB\n", label,
               std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count(),
               kibibytes / 1024);
  }

  void score_steps() const {
    std::vector<std::vector<Index>> found(cases_);
    for (const Change& change :
         find_changes(read_history(folder_.path() / "store", Git(folder_.path()))).changes) {
      found[change.series].push_back(change.commit);
    }
    Index placed = 0;
    Index loud = 0;
    for (Index series = 0; series < cases_; ++series) {
      loud += step_of(series) < 0 && !found[series].empty() ? 1 : 0;
      placed += step_of(series) >= 0 && found[series].size() == 1 &&
                        std::abs(found[series][0] - step_of(series)) <= 2
                    ? 1
                    : 0;
    }
    fmt::print("placed {} of {} steps within 2 commits; found a step in {} of {} flat series\n",
               placed, cases_ / 2, loud, cases_ - cases_ / 2);
  }

  // By the page's own clock, from the start of navigation until the overview is laid out.
  void time_first_page() const {
    const auto page =
        folder_.write("site/timed.html", read_text(folder_.path() / "site/index.html", 1U << 30U) +
                                             "<script>onload = () => { document.title = "
                                             "`${document.querySelector('table').offsetHeight && "
                                             "Math.round(performance.now())} ms`; };</script>");
    const std::string markup = rendered(page, "", false);
    const std::size_t start = markup.find("<title>") + 7;
    fmt::print("first page: {}\n", markup.substr(start, markup.find("</title>") - start));
  }

  Index commits_, cases_;
  ScratchFolder folder_;
  std::mt19937_64 random_{std::random_device()()};
  std::normal_distribution<double> noise_{0, 0.03};
};

}  // namespace
}  // namespace kg

int main(int argc, char** argv) {
  return kg::exit_code_of([&] {
    kg::Score(kg::parse_integer(argc > 1 ? argv[1] : "2000", "commits", 2 * kg::kMargin),
              kg::parse_integer(argc > 2 ? argv[2] : "2000", "cases", 2))
        .run();
    return kg::Outcome::pass;
  });
}
