#include "driver/bases.h"

#include <fmt/format.h>

#include "driver/execute.h"

namespace kg {
namespace {

Base built_base(const Plan& head, const std::string& slot, const std::string& commit) {
  const auto worktree = std::make_shared<Worktree>(slot, head.config, suite_paths(head));
  Base base = base_from(head, commit, worktree->build(commit));
  base.worktree = worktree;
  return base;
}

// A line that was measured on uncommitted changes, or on a commit that a squash has since dropped,
// stands for the commit that brought it into the baseline.
std::string commit_behind(const Git& git, const std::string& commit, bool modified,
                          const std::filesystem::path& baseline_file) {
  if (commit.empty())
    throw InputError("the baseline names no commit: accept a run that was made in a repository");
  if (const auto found = git.find_commit(commit); found && !modified) return *found;
  const std::string stamp =
      fmt::format(R"("commit":"{}"{})", commit, modified ? R"(,"modified")" : "");
  const auto commits = lines_of(git({"log", "--format=%H", "--reverse", "-S" + stamp, "--",
                                     std::filesystem::absolute(baseline_file).string()}));
  if (!commits.empty()) return commits.front();
  throw InputError(
      modified ? "the baseline was measured on uncommitted changes: commit them with it first"
               : fmt::format("this repository lacks the baseline's commit {:.12}", commit));
}

std::vector<Base> baseline_bases(const Plan& head, const Git& git, const Run& baseline,
                                 const std::filesystem::path& file) {
  std::set<std::pair<std::string, std::string>> timed;
  for (const Case& one : head.cases) {
    if (!one.members.empty() && !one.is_pooled())
      timed.emplace(one.record.id(), one.record.architecture);
  }
  std::map<std::pair<std::string, bool>, std::string> resolved;
  std::map<std::string, std::set<std::string>> ids;
  for (const Record& line : baseline.records) {
    if (!timed.contains({line.id(), line.architecture})) continue;
    std::string& commit = resolved[{line.commit, line.modified}];
    if (commit.empty()) commit = commit_behind(git, line.commit, line.modified, file);
    ids[commit].insert(line.id());
  }
  if (ids.empty())
    throw InputError("--against baseline: the baseline has no line for any case that is timed");
  std::vector<Base> bases;
  bases.reserve(ids.size());
  for (auto& [commit, own] : ids) {
    bases.push_back(built_base(head, fmt::format("baseline{}", bases.size()), commit));
    bases.back().ids = std::move(own);
  }
  return bases;
}

}  // namespace

// The head's variants that the base has under another name: the only one of an op, its types and
// its target that is gone, where just one is new. By op and old name.
static std::map<std::pair<std::string, std::string>, std::string> renamed(const Plan& base,
                                                                          const Plan& head) {
  std::map<std::array<std::string, 3>, std::array<std::set<std::string>, 2>> kinds;
  for (const Plan* plan : {&base, &head}) {
    for (const Suite& suite : plan->suites) {
      for (const VariantInfo& variant : suite.hello.variants) {
        auto& [gone, added] = kinds[{variant.op, variant.numerics.types(), variant.target}];
        if (plan == &base) gone.insert(variant.name);
        if (plan == &head && gone.erase(variant.name) == 0) added.insert(variant.name);
      }
    }
  }
  std::map<std::pair<std::string, std::string>, std::string> names;
  for (const auto& [kind, sides] : kinds) {
    if (sides[0].size() == 1 && sides[1].size() == 1)
      names[{kind[0], *sides[0].begin()}] = *sides[1].begin();
  }
  return names;
}

const Case* Base::counterpart(const Case& head) const {
  const std::string id = head.record.id();
  const auto position = positions.find(id);
  if (position == positions.end() || (ids && !ids->contains(id))) return nullptr;
  const Case& one = plan.cases[position->second];
  return one.members.empty() ? nullptr : &one;
}

Base base_from(const Plan& head, std::string name,
               const std::vector<std::filesystem::path>& suites) {
  Selection selection = head.selection;
  selection.suites = suites;
  selection.is_base = true;
  Base base{std::move(name), make_plan(selection, head.config, {})};
  const auto names = renamed(base.plan, head);
  for (std::size_t i = 0; i < base.plan.cases.size(); ++i) {
    Record record = base.plan.cases[i].record;
    if (const auto name = names.find({record.op, record.variant}); name != names.end())
      record.variant = name->second;
    base.positions[record.id()] = i;
  }
  return base;
}

std::vector<Base> build_bases(const Plan& head, const std::string& ref, const Run& baseline,
                              const std::filesystem::path& baseline_file) {
  const Git git(head.config.folder());
  if (ref == "baseline") return baseline_bases(head, git, baseline, baseline_file);
  const auto fork = git.attempt({"merge-base", git.commit("HEAD"), git.commit(ref)});
  if (!fork)
    throw InputError(
        fmt::format("HEAD and '{}' share no commit; a CI checkout needs its full history", ref));
  return {built_base(head, "base", *fork)};
}

void add_base_accuracy(const Plan& head, const std::vector<Base>& bases, Run& baseline) {
  const bool is_empty = baseline.records.empty();
  std::set<std::string> sharded;
  if (head.shard) sharded = {head.shard->all.begin(), head.shard->all.end()};
  std::set<std::pair<std::string, std::string>> lacking;
  for (const Case& one : head.cases) lacking.emplace(one.record.id(), one.record.architecture);
  for (const Record& line : baseline.records) lacking.erase({line.id(), line.architecture});
  for (const Base& base : bases) {
    if (base.ids) continue;
    std::vector<Case> cases;
    std::ranges::copy_if(base.plan.cases, std::back_inserter(cases), [&](const Case& one) {
      return !one.record.peer && ((is_empty && !sharded.contains(one.record.id())) ||
                                  lacking.contains({one.record.id(), one.record.architecture}));
    });
    for (Record& record : verify(base.plan, cases, true)) {
      if (record.cases > 0) baseline.records.push_back(std::move(record));
    }
  }
}

}  // namespace kg
