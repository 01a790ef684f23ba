#include <fmt/format.h>

#include <map>

#include "cli/commands.h"
#include "cli/output.h"
#include "history/branch.h"
#include "history/changes.h"
#include "history/site.h"
#include "history/store.h"
#include "results/accept.h"
#include "results/baseline.h"
#include "results/json.h"
#include "results/merge.h"
#include "results/report.h"
#include "results/table.h"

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

static void fields(JsonWriter& writer, const Published& counts) {
  writer.required("added", counts.added);
  writer.required("present", counts.present);
}

namespace {

struct Site {
  std::string page;
  std::vector<std::string> damaged;
};

void fields(JsonWriter& writer, const Site& site) {
  writer.required("page", site.page);
  writer.required("damaged", site.damaged);
}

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

History history_in(const Arguments& arguments) {
  History history = read_history(arguments.store, Git(arguments.repository));
  for (const std::string& message : history.damaged)
    fmt::print(stderr, "kernelgate: skipped {}\n", printable(message));
  return history;
}

}  // namespace

Outcome commands::accept(const Arguments& arguments) {
  const Config config = read_config(arguments.selection.config);
  const auto folder = baseline_folder(arguments, config);
  const Run run = read_run(arguments.head);
  if (const auto refusal = why_not_acceptable(run, arguments.allow_shard)) {
    fmt::print(stderr, "kernelgate: {}: nothing accepted: {}\n", printable(arguments.head.string()),
               printable(refusal->reason));
    return refusal->outcome;
  }
  const Acceptance acceptance = accept_into(run, folder,
                                            {diff_options(arguments, config), arguments.all,
                                             comes_after(run.commit, Git(config.folder()))});
  print(arguments, arguments.json ? to_json(acceptance, true)
                                  : acceptance_text(acceptance, baseline_file(folder)));
  return Outcome::pass;
}

Outcome commands::diff(const Arguments& arguments) {
  const Config config = read_config(arguments.selection.config);
  const auto read = [](const std::filesystem::path& path) {
    return read_run(std::filesystem::is_directory(path) ? baseline_file(path) : path);
  };
  // As in `gate`, the project may have no baseline yet.
  const bool is_the_projects =
      arguments.base.empty() ||
      std::filesystem::absolute(arguments.base / "").lexically_normal() ==
          std::filesystem::absolute(config.baseline / "").lexically_normal();
  const Run base = is_the_projects ? read_baseline(config.baseline) : read(arguments.base);
  return report_diff(arguments, config, base, read(arguments.head)).outcome;
}

Outcome commands::merge(const Arguments& arguments) {
  const Run run = merge_shards(arguments.files);
  const Diff alone = against_nothing(run);
  write_outputs(arguments, run, alone);
  print(arguments, arguments.json ? run_text(run) : run_verdict(run));
  return alone.outcome;
}

Outcome commands::publish(const Arguments& arguments) {
  const Git git(arguments.repository);
  Published counts;
  std::vector<Run> runs = read_for_publishing(arguments.files, arguments.commit, git);
  const auto exchange = [&] {
    if (!arguments.branch.empty())
      synchronise(arguments.store, git, arguments.remote, arguments.branch);
  };
  exchange();  // First, so that a run which the branch has is known to be present.
  for (Run& run : runs)
    ++(kg::publish(std::move(run), arguments.store) ? counts.added : counts.present);
  exchange();
  print(arguments, arguments.json
                       ? to_json(counts)
                       : fmt::format("{}: {} added, {} there already\n", arguments.store.string(),
                                     counts.added, counts.present));
  return Outcome::pass;
}

Outcome commands::changes(const Arguments& arguments) {
  const History history = history_in(arguments);
  const Changes found = find_changes(history);
  print(arguments, arguments.json ? changes_json(history, found) : changes_text(history, found));
  return history.commits.empty() ? Outcome::incomplete : Outcome::pass;
}

Outcome commands::dashboard(const Arguments& arguments) {
  const History history = history_in(arguments);
  write_site(history, arguments.commit_url.value_or(commit_address(Git(arguments.repository))),
             arguments.site);
  const Site site{arguments.site / "index.html", history.damaged};
  print(arguments, arguments.json ? to_json(site) : site.page + '\n');
  return history.commits.empty() ? Outcome::incomplete : Outcome::pass;
}

}  // namespace kg
