#include <fmt/format.h>

#include "cli/commands.h"
#include "cli/output.h"
#include "history/branch.h"
#include "history/changes.h"
#include "history/site.h"
#include "history/store.h"
#include "results/baseline.h"
#include "results/json.h"
#include "results/merge.h"
#include "results/report.h"
#include "results/table.h"

namespace kg {

static void fields(JsonWriter& writer, const Acceptance& counts) {
  writer.required("added", counts.added);
  writer.required("changed", counts.changed);
  writer.required("unchanged", counts.unchanged);
  writer.required("removed", counts.removed);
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

History history_in(const Arguments& arguments) {
  History history = read_history(arguments.store, Git(arguments.repository));
  for (const std::string& message : history.damaged)
    fmt::print(stderr, "kernelgate: skipped {}\n", printable(message));
  return history;
}

}  // namespace

Outcome commands::accept(const Arguments& arguments) {
  const auto folder = baseline_folder(arguments, read_config(arguments.selection.config));
  const Run run = read_run(arguments.head);
  if (const auto refusal = why_not_acceptable(run)) {
    fmt::print(stderr, "kernelgate: {}: nothing accepted: {}\n", printable(arguments.head.string()),
               printable(refusal->reason));
    return refusal->outcome;
  }
  const Acceptance counts = accept_into(run, folder);
  print(arguments.json ? to_json(counts)
                       : fmt::format("{}: {} added, {} changed, {} unchanged, {} removed\n",
                                     baseline_file(folder).string(), counts.added, counts.changed,
                                     counts.unchanged, counts.removed));
  return Outcome::pass;
}

Outcome commands::diff(const Arguments& arguments) {
  const auto read = [](const std::filesystem::path& path) {
    return read_run(std::filesystem::is_directory(path) ? baseline_file(path) : path);
  };
  const Run base = read(arguments.base);
  return report_diff(arguments, read_config(arguments.selection.config), base, read(arguments.head))
      .outcome;
}

Outcome commands::merge(const Arguments& arguments) {
  const Run run = merge_shards(arguments.files);
  write_outputs(arguments, run, against_nothing(run));
  print(arguments.json ? run_text(run) : run_verdict(run));
  return run.incomplete.empty() ? outcome_of(run) : Outcome::incomplete;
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
  print(arguments.json ? to_json(counts)
                       : fmt::format("{}: {} added, {} there already\n", arguments.store.string(),
                                     counts.added, counts.present));
  return Outcome::pass;
}

Outcome commands::changes(const Arguments& arguments) {
  const History history = history_in(arguments);
  const Changes found = find_changes(history);
  print(arguments.json ? changes_json(history, found) : changes_text(history, found));
  return history.commits.empty() ? Outcome::incomplete : Outcome::pass;
}

Outcome commands::dashboard(const Arguments& arguments) {
  const History history = history_in(arguments);
  write_site(history, arguments.commit_url.value_or(commit_address(Git(arguments.repository))),
             arguments.site);
  const Site site{arguments.site / "index.html", history.damaged};
  print(arguments.json ? to_json(site) : site.page + '\n');
  return history.commits.empty() ? Outcome::incomplete : Outcome::pass;
}

}  // namespace kg
