#include "results/gate/accuracy_diff.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace kg {
namespace {

// Either change takes the variant out of checks, or off machines, that it met before.
std::optional<Drift> narrowed_reach(const Record& base, const Record& head) {
  // A model's layer has none, since it runs on whichever variant suits the machine.
  if (!head.needs) return std::nullopt;
  if (base.target != head.target) {
    return Drift{Accuracy::missing,
                 fmt::format("its target changed from {} to {}", base.target, head.target)};
  }
  const std::optional<Needs> accepted = base.needs ? base.needs : head.base_needs;
  if (!accepted || !head.needs->exceeds(*accepted)) return std::nullopt;
  return Drift{Accuracy::missing, fmt::format("needs more than was accepted: {}, from {}",
                                              head.needs->text(), accepted->text())};
}

Drift compare_figures(const Record& base, const Record& head, double least_growth) {
  if (const auto looser = loosened(base.arithmetic, head.arithmetic); !looser.empty()) {
    return {Accuracy::worse, fmt::format("declares looser arithmetic than was accepted: {}",
                                         fmt::join(looser, ", "))};
  }
  // Calling a gated variant a peer would otherwise switch its gate off unnoticed.
  if (head.peer && !base.peer) return {Accuracy::worse, "is now a peer, whose drift is not gated"};
  if (base.accuracy.probes_version != head.accuracy.probes_version) {
    return {Accuracy::added,
            fmt::format("the probes changed from version {} to {}", base.accuracy.probes_version,
                        head.accuracy.probes_version)};
  }
  if (head.accuracy.cases < base.accuracy.cases) {
    return {Accuracy::missing, fmt::format("covers {} problems, down from {}", head.accuracy.cases,
                                           base.accuracy.cases)};
  }
  if (base.arithmetic != head.arithmetic) return {Accuracy::added, "declares stricter arithmetic"};
  if (base.accuracy.inputs != head.accuracy.inputs) {
    return {Accuracy::added, "the base was measured on other problems, types or seed"};
  }
  Drift result = drift(base.accuracy.figures, head.accuracy.figures, least_growth);
  if (result.accuracy == Accuracy::same && base.accuracy.outputs == head.accuracy.outputs)
    result.detail = "bit-identical";
  return result;
}

// Nothing if there is nothing to judge.
std::optional<Drift> change_in(const Record* base, const Record* head,
                               const std::vector<Threshold>& thresholds) {
  const bool has_base = base != nullptr && base->accuracy.cases > 0 && !base->is_failure();
  if (head == nullptr) return Drift{Accuracy::missing, "is in the base, but not in this run"};
  // Another project's benchmark that has always erred, say for lack of a device, is no news.
  if (head->is_foreign() && head->is_failure() && base != nullptr && base->is_failure())
    return std::nullopt;
  if (head->is_failure()) return Drift{Accuracy::failed, head->reason};
  if (head->status == Status::unsupported && has_base)
    return Drift{Accuracy::missing, "is now declined: " + head->reason};
  if (head->status == Status::unavailable && has_base) return narrowed_reach(*base, *head);
  if (head->accuracy.cases == 0 || (head->is_foreign() && base != nullptr)) return std::nullopt;
  if (!has_base) return Drift{Accuracy::added, "has no baseline"};

  Drift figures = compare_figures(
      *base, *head,
      threshold_for(thresholds, head->id(), &Threshold::error_growth).value_or(kLeastErrorGrowth));
  if (figures.accuracy == Accuracy::worse) return figures;
  return narrowed_reach(*base, *head).value_or(figures);
}

Outcome outcome_of(Accuracy accuracy, bool peer) {
  if (accuracy == Accuracy::failed) return Outcome::fail;
  if (peer || accuracy == Accuracy::same || accuracy == Accuracy::better) return Outcome::pass;
  return accuracy == Accuracy::worse ? Outcome::fail : Outcome::incomplete;
}

}  // namespace

CaseDiff compare_accuracy(const Record* base, const Record* head,
                          const std::vector<Threshold>& thresholds) {
  CaseDiff result{.id = (head != nullptr ? head : base)->id(), .base = base, .head = head};
  if (const auto found = change_in(base, head, thresholds)) {
    const bool peer = (head == nullptr || head->peer) && (base == nullptr || base->peer);
    result.accuracy = found->accuracy;
    result.detail = found->detail;
    result.accuracy_outcome = outcome_of(found->accuracy, peer);
  } else if (head != nullptr) {
    result.detail = head->reason;
  }
  return result;
}

}  // namespace kg
