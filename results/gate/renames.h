// Following variants that are gone to those that are new.
#pragma once
#include <map>
#include <set>
#include <string>
#include <vector>

namespace kg {

// The project's own word on what became of a variant.
struct RetiredVariant {
  std::string op, variant;
  std::string successor;  // Empty if nothing replaces it.
};

// Null if there is no such entry.
const RetiredVariant* find_retired(const std::vector<RetiredVariant>& retired,
                                   const std::string& op, const std::string& variant);

struct VariantKind {
  std::string op, name, precision, target;
  auto operator<=>(const VariantKind&) const = default;
};

// For each new variant, by "op/name", the gone ones that it may have replaced: the one that
// `retired` names; else those of its op, precision and target; else those of its op and precision
// that have no successor on their own target.
using FormerNames = std::map<std::string, std::vector<std::string>>;
FormerNames former_names(std::set<VariantKind> gone, std::set<VariantKind> added,
                         const std::vector<RetiredVariant>& retired);

// A new variant held against one that it may have replaced.
struct Candidacy {
  std::string former;
  bool holds;  // It is no worse.
};

struct Succession {
  std::size_t candidacy = 0;  // The one that decides, among the new variant's own.
  // If false, it does not hold, but the two may be unrelated: one was added or removed.
  bool is_sure = true;
};

// Reads the renames on one problem in the way that is kindest to the head, with each former variant
// succeeded once. Each new variant has one candidacy or more.
std::vector<Succession> match_successors(const std::vector<std::vector<Candidacy>>& added);

}  // namespace kg
