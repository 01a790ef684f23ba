#include "base/json.h"
#include "cli/command.h"
#include "cli/history_options.h"
#include "cli/output.h"
#include "history/site.h"

namespace kg {
namespace {

struct Site {
  std::string page;
  std::vector<std::string> damaged;
};

void fields(JsonWriter& writer, const Site& site) {
  writer.required("page", site.page);
  writer.required("damaged", site.damaged);
}

class DashboardCommand final : public Command {
 public:
  void add_options(const Options& options, Arguments& /*arguments*/) override {
    history_.add_to(options);
    options.value("--out", folder_, "The site's folder").required();
    options.value("--commit-url", commit_url_,
                  "What a commit's id is appended to for its link (default: from the remote)");
  }

  Outcome run(const Arguments& arguments) override {
    const History history = history_.read();
    write_site(history, commit_url_.value_or(commit_address(Git(history_.repository))), folder_);
    const Site site{folder_ / "index.html", history.damaged};
    print(arguments, arguments.json ? to_json(site) : site.page + '\n');
    return history.commits.empty() ? Outcome::incomplete : Outcome::pass;
  }

 private:
  HistoryOptions history_;
  std::filesystem::path folder_;
  std::optional<std::string> commit_url_;
};

const CommandRegistration<DashboardCommand> kDashboardCommand("dashboard",
                                                              "Make a history's static site");

}  // namespace
}  // namespace kg
