#include "results/gate/renames.h"

#include <algorithm>
#include <optional>

namespace kg {
namespace {

// Takes out of both sets those that it relates.
void relate(std::set<VariantKind>& gone, std::set<VariantKind>& added, FormerNames& names,
            const auto& is_related) {
  std::set<VariantKind> related;
  for (const VariantKind& successor : added) {
    for (const VariantKind& former : gone) {
      if (former.op != successor.op || !is_related(former, successor)) continue;
      names[successor.op + "/" + successor.name].push_back(former.name);
      related.insert({former, successor});
    }
  }
  for (const VariantKind& variant : related) {
    gone.erase(variant);
    added.erase(variant);
  }
}

// The largest matching of new variants to former ones that they hold against (Kuhn's algorithm).
class Matching {
 public:
  explicit Matching(const std::vector<std::vector<Candidacy>>& added)
      : added_(added), chosen_(added.size()) {
    for (std::size_t i = 0; i < added.size(); ++i) {
      std::set<std::string> tried;
      augment(i, tried);
    }
  }

  std::optional<std::size_t> candidacy_of(std::size_t variant) const { return chosen_[variant]; }
  bool is_taken(const std::string& former) const { return successors_.contains(former); }
  void take(std::size_t variant, std::size_t candidacy) {
    chosen_[variant] = candidacy;
    successors_[added_[variant][candidacy].former] = variant;
  }

 private:
  bool augment(std::size_t variant, std::set<std::string>& tried) {
    for (std::size_t c = 0; c < added_[variant].size(); ++c) {
      const auto& [former, holds] = added_[variant][c];
      if (!holds || !tried.insert(former).second) continue;
      if (is_taken(former) && !augment(successors_.at(former), tried)) continue;
      take(variant, c);
      return true;
    }
    return false;
  }

  const std::vector<std::vector<Candidacy>>& added_;
  std::vector<std::optional<std::size_t>> chosen_;
  std::map<std::string, std::size_t> successors_;
};

Succession succession_of(const std::vector<Candidacy>& own, std::size_t variant,
                         Matching& matching) {
  if (const auto matched = matching.candidacy_of(variant)) return {*matched};
  for (std::size_t c = 0; c < own.size(); ++c) {
    if (matching.is_taken(own[c].former)) continue;
    matching.take(variant, c);
    return {c};
  }
  // There are more new variants than former ones.
  const auto holding = std::ranges::find_if(own, &Candidacy::holds);
  if (holding == own.end()) return {0, false};
  return {static_cast<std::size_t>(holding - own.begin())};
}

}  // namespace

const RetiredVariant* find_retired(const std::vector<RetiredVariant>& retired,
                                   const std::string& op, const std::string& variant) {
  for (const RetiredVariant& entry : retired) {
    if (entry.op == op && entry.variant == variant) return &entry;
  }
  return nullptr;
}

FormerNames former_names(std::set<VariantKind> gone, std::set<VariantKind> added,
                         const std::vector<RetiredVariant>& retired) {
  using Kind = const VariantKind&;
  FormerNames names;
  relate(gone, added, names, [&](Kind former, Kind successor) {
    const RetiredVariant* entry = find_retired(retired, former.op, former.name);
    return entry != nullptr && entry->successor == successor.name;
  });
  std::erase_if(
      gone, [&](Kind former) { return find_retired(retired, former.op, former.name) != nullptr; });
  relate(gone, added, names,
         [](Kind a, Kind b) { return a.precision == b.precision && a.target == b.target; });
  relate(gone, added, names, [](Kind a, Kind b) { return a.precision == b.precision; });
  return names;
}

std::vector<Succession> match_successors(const std::vector<std::vector<Candidacy>>& added) {
  Matching matching(added);
  std::vector<Succession> successions;
  std::set<std::string> equalled;
  for (std::size_t i = 0; i < added.size(); ++i) {
    successions.push_back(succession_of(added[i], i, matching));
    for (const Candidacy& candidacy : added[i]) {
      if (candidacy.holds) equalled.insert(candidacy.former);
    }
  }
  // There are more former variants than new ones, and one of those left was better than all of
  // them.
  for (std::size_t i = 0; i < added.size(); ++i) {
    for (std::size_t c = 0; c < added[i].size(); ++c) {
      const std::string& former = added[i][c].former;
      const bool is_lost = !matching.is_taken(former) && !equalled.contains(former);
      if (is_lost && added[i][successions[i].candidacy].holds) successions[i] = {c, false};
    }
  }
  return successions;
}

}  // namespace kg
