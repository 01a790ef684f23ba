#include "driver/bases/bases.h"

#include <fmt/format.h>

#include "driver/bases/accepted_commits.h"

namespace kg {
namespace {

// Peers are left out of those that are gone, since nothing gates on them.
FormerNames formers_between(const Plan& base, const Plan& head) {
  const auto only_in = [](const Plan& plan, const Plan& other, bool with_peers) {
    std::set<std::pair<std::string, std::string>> others;
    for (const Suite& suite : other.suites) {
      for (const VariantInfo& variant : suite.hello.variants)
        others.emplace(variant.op, variant.name);
    }
    std::set<VariantKind> kinds;
    for (const Suite& suite : plan.suites) {
      for (const VariantInfo& variant : suite.hello.variants) {
        const bool counts = variant.unavailable_reason.empty() && (with_peers || !variant.peer);
        if (counts && !others.contains({variant.op, variant.name}))
          kinds.insert({variant.op, variant.name, variant.precision(), variant.target});
      }
    }
    return kinds;
  };
  return former_names(only_in(base, head, false), only_in(head, base, true), head.config.retired);
}

// A relative path would otherwise have the base read the head's files.
Surroundings surroundings_in(const Worktree& worktree) {
  const auto folder = worktree.counterpart_of(".");
  return {folder && exists(*folder) ? *folder : "", worktree.environment()};
}

std::shared_ptr<Worktree> worktree_for(const Plan& head, const std::string& name) {
  return std::make_shared<Worktree>(name, head.selection, head.config);
}

// A case's own line or, for a variant that is not accepted yet, that of any that is gone.
class LineFinder {
 public:
  LineFinder(const Plan& head, const Run& baseline) {
    std::set<std::string> present;
    for (const Suite& suite : head.suites) {
      for (const VariantInfo& variant : suite.hello.variants)
        present.insert(variant.op + "/" + variant.name);
    }
    for (const Record& line : baseline.records) {
      const std::string variant = present.contains(line.variant_id()) ? line.variant : "";
      lines_.emplace(std::array{line.op, variant, line.problem, line.architecture}, &line);
    }
  }

  const Record* find(const Record& record) const {
    for (const std::string& variant : {record.variant, std::string()}) {
      const auto line = lines_.find({record.op, variant, record.problem, record.architecture});
      if (line != lines_.end()) return line->second;
    }
    return nullptr;
  }

 private:
  std::map<std::array<std::string, 4>, const Record*> lines_;
};

std::vector<Base> baseline_bases(const Plan& head, const Run& baseline) {
  if (baseline.records.empty()) throw InputError("--against baseline: there is no baseline yet");
  const LineFinder lines(head, baseline);
  AcceptedCommits accepted(head.config);
  std::map<std::string, std::set<std::string>> ids;
  for (const Case& test_case : head.cases) {
    const Record* line = lines.find(test_case.record);
    if (line != nullptr && !test_case.members.empty() &&
        (!test_case.is_pooled() || test_case.is_paired_on_edges))
      ids[accepted.commit_of(*line)].insert(test_case.record.id());
  }
  std::vector<Base> bases;
  bases.reserve(ids.size());
  for (auto& [commit, own] : ids) {
    bases.push_back(
        built_base(head, worktree_for(head, fmt::format("baseline{}", bases.size())), commit));
    bases.back().ids = std::move(own);
  }
  return bases;
}

}  // namespace

std::vector<const Case*> Base::counterparts(const Case& head) const {
  const Record& record = head.record;
  if (ids && !ids->contains(record.id())) return {};
  const auto renamed = formers.find(record.variant_id());
  std::vector<const Case*> all;
  for (const std::string& variant :
       renamed == formers.end() ? std::vector{record.variant} : renamed->second) {
    const auto position =
        positions.find(fmt::format("{}/{}/{}", record.op, variant, record.problem));
    if (position != positions.end() && !plan.cases[position->second].members.empty())
      all.push_back(&plan.cases[position->second]);
  }
  return all;
}

Base base_from(const Plan& head, std::string name, const std::vector<std::filesystem::path>& suites,
               Surroundings surroundings) {
  Selection selection = head.selection;
  selection.suites = suites;
  selection.is_base = true;
  selection.surroundings = std::move(surroundings);
  for (std::string& tensor : selection.tensors) {
    const std::size_t path = tensor.find('=') + 1;
    tensor = tensor.substr(0, path) + std::filesystem::absolute(tensor.substr(path)).string();
  }
  Base base{std::move(name), make_plan(selection, head.config, {})};
  base.formers = formers_between(base.plan, head);
  // --variant may have chosen a new name, and not the former one.
  std::string formers;
  for (const Case& test_case : head.cases) {
    if (const auto names = base.formers.find(test_case.record.variant_id());
        names != base.formers.end()) {
      for (const std::string& former : names->second) {
        const std::string pattern = fmt::format("|^{}$", former);
        if (!formers.contains(pattern)) formers += pattern;
      }
    }
  }
  if (!formers.empty() && !selection.variants.empty()) {
    selection.variants += formers;
    base.plan = make_plan(selection, head.config, {});
  }
  for (std::size_t i = 0; i < base.plan.cases.size(); ++i)
    base.positions[base.plan.cases[i].record.id()] = i;
  return base;
}

Base built_base(const Plan& head, const std::shared_ptr<Worktree>& worktree,
                const std::string& commit) {
  Build build = worktree->build(commit);
  Base base = base_from(head, commit, build.suites, surroundings_in(*worktree));
  base.worktree = worktree;
  base.build = std::move(build);
  return base;
}

std::vector<Base> build_bases(const Plan& head, const std::string& ref, const Run& baseline) {
  if (ref == kAgainstBaseline) return baseline_bases(head, baseline);
  const Git git(head.config.folder());
  const auto fork = git.attempt({"merge-base", git.commit("HEAD"), git.commit(ref)});
  if (!fork)
    throw InputError(
        fmt::format("HEAD and '{}' share no commit; a CI checkout needs its full history", ref));
  return {built_base(head, worktree_for(head, "base"), *fork)};
}

}  // namespace kg
