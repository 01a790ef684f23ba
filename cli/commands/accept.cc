#include "results/gate/accept.h"

#include <fmt/format.h>

#include <map>

#include "base/git.h"
#include "base/json.h"
#include "base/table.h"
#include "cli/command.h"
#include "cli/output.h"
#include "results/format/baseline.h"

namespace kg {

static void fields(JsonWriter& writer, const LineChange& change) {
  writer.required("id", change.id);
  writer.required("action", change.action);
  writer.required("reason", change.reason);
}

static void fields(JsonWriter& writer, const Acceptance& acceptance) {
  using enum LineChange::Action;
  writer.required("added", acceptance.count(added));
  writer.required("changed", acceptance.count(changed));
  writer.required("unchanged", acceptance.unchanged + acceptance.count(kept));
  writer.required("removed", acceptance.count(removed));
  writer.required("changes", acceptance.changes);
}

namespace {

std::string acceptance_text(const Acceptance& acceptance, const std::filesystem::path& file) {
  using enum LineChange::Action;
  std::string text;
  for (const LineChange::Action action : {removed, changed, kept, added}) {
    for (const LineChange& change : acceptance.changes) {
      if (change.action != action) continue;
      text += printable(fmt::format("{} {}{}{}", name_of(action), change.id,
                                    change.reason.empty() ? "" : ": ", change.reason)) +
              '\n';
    }
  }
  return text + fmt::format("{}: {} added, {} changed, {} unchanged, {} removed\n", file.string(),
                            acceptance.count(added), acceptance.count(changed),
                            acceptance.unchanged + acceptance.count(kept),
                            acceptance.count(removed));
}

// Whether a commit descends from `earlier`. Most lines share a few commits.
std::function<bool(const std::string&)> comes_after(const std::string& earlier, const Git& git) {
  return [earlier, git, known = std::map<std::string, bool>()](const std::string& commit) mutable {
    if (earlier.empty() || commit.empty() || commit == earlier) return false;
    if (!known.contains(commit)) known[commit] = git.is_ancestor(earlier, commit);
    return known[commit];
  };
}

class AcceptCommand final : public Command {
 public:
  void add_options(const Options& options, Arguments& arguments) override {
    options.value("run", run_file_, "A run file").required();
    add_config_option(options, arguments.selection);
    add_baseline_option(options, arguments);
    add_allow_shard_option(options, arguments);
    options.flag("--all", takes_all_,
                 "Take every value of the run, with its time and commit, and not only the news");
  }

  Outcome run(const Arguments& arguments) override {
    const Config config = read_config(arguments.selection.config);
    const auto folder = baseline_folder(arguments, config);
    const Run run = read_run(run_file_);
    if (const auto refusal = why_not_acceptable(run, arguments.allow_shard)) {
      fmt::print(stderr, "kernelgate: {}: nothing accepted: {}\n", printable(run_file_.string()),
                 printable(refusal->reason));
      return refusal->outcome;
    }
    const Acceptance acceptance = accept_into(run, folder,
                                              {diff_options(arguments, config), takes_all_,
                                               comes_after(run.commit, Git(config.folder()))});
    print(arguments, arguments.json ? to_json(acceptance, true)
                                    : acceptance_text(acceptance, baseline_file(folder)));
    return Outcome::pass;
  }

 private:
  std::filesystem::path run_file_;
  bool takes_all_ = false;
};

const CommandRegistration<AcceptCommand> kAcceptCommand("accept",
                                                        "Make a run's values the baseline");

}  // namespace
}  // namespace kg
