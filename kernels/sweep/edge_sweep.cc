#include "kernels/sweep/edge_sweep.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include <kernelgate/error.h>

#include "kernels/core/in_place.h"
#include "kernels/sweep/size_rules.h"
#include "kernels/sweep/size_search.h"

namespace kg {
namespace {

using ProblemPointer = std::shared_ptr<const Problem>;

constexpr std::size_t kFewestShapes = 10, kAmpleShapes = 200;
// For a first shape that a variant takes. A vendor's library may plan a kernel to answer each.
constexpr Index kGuesses = 5000, kGuessesOfAPeer = 100;

// Bounds on the cost of a reshaped problem: for several blocks in place of one, for every probe,
// and for being one of many brief shapes. Past the last it is left out.
constexpr double kSmallCost = 1 << 16, kFullCost = 1 << 18, kBriefCost = 1 << 23,
                 kHighestCost = 1 << 27;
constexpr int kMostCostlyShapes = 8;

// Of checking it, in elements that are drawn or judged.
double cost_of(const Problem& problem) {
  constexpr double kOperationsPerElement = 200;
  const Signature signature = problem.signature({});
  double cost =
      problem.operations() / kOperationsPerElement + static_cast<double>(signature.output.size());
  for (const Operand& input : signature.inputs) cost += static_cast<double>(input.size());
  return cost;
}

class Fitting {
 public:
  Fitting(const AnyVariant& variant, const std::function<void()>& keep_alive)
      : variant_(variant), keep_alive_(keep_alive) {}

  VariantSweep fit(const std::vector<SweptShape>& designed) && {
    std::set<std::string> offered;
    for (const SweptShape& shape : designed) {
      const ProblemPointer fitted = fitted_to_rules(shape.problem);
      if (!fitted || !variant_.supports.has(fitted->features()) ||
          !offered.insert(fitted->text()).second)
        continue;
      if (takes(*fitted)) {
        add(fitted, shape);
      } else {
        rejected_.push_back({fitted, shape.role});
      }
    }
    // A peer mostly rejects what its vendor has no kernel for, and is slow to say so.
    if (!variant_.peer || 4 * sweep_.shapes.size() < offered.size()) search();
    const std::size_t count = sweep_.shapes.size();
    const bool is_thin =
        count == 0 ? !variant_.peer : count < kFewestShapes && 2 * count < offered.size();
    if (is_thin && !designed.empty()) sweep_.gap = why_thin(designed);
    return std::move(sweep_);
  }

 private:
  // If `rejects` throws, the problem is taken, and checking it reports that.
  bool takes(const Problem& problem) const {
    if (keep_alive_) keep_alive_();
    try {
      return variant_.declines(problem).empty();
    } catch (const DeviceLost&) {
      throw;
    } catch (...) {
      return true;
    }
  }

  // Null if no problem has those sizes.
  ProblemPointer resized(const Problem& problem, const std::vector<Index>& values) const {
    try {
      return parse_problem(*variant_.op, problem.resized(values));
    } catch (const InputError&) {
      return nullptr;
    }
  }

  ProblemPointer fitted_to_rules(const ProblemPointer& problem) const {
    if (variant_.takes.empty()) return problem;
    const std::vector<NamedSize> sizes = problem->sizes();
    if (broken_rule(variant_.takes, sizes).empty()) return problem;
    ProblemPointer ample = resized(*problem, fitted_sizes(variant_.takes, sizes, false));
    if (ample && cost_of(*ample) <= std::max(kSmallCost, 4 * cost_of(*problem))) return ample;
    return resized(*problem, fitted_sizes(variant_.takes, sizes, true));
  }

  void add(const ProblemPointer& problem, const SweptShape& origin) {
    if (!texts_.insert(problem->text()).second) return;
    SweepRole role = origin.role;
    if (const double cost = cost_of(*problem); cost > 2 * cost_of(*origin.problem)) {
      if (cost > kHighestCost || (cost > kBriefCost && ++costly_shapes_ > kMostCostlyShapes))
        return;
      if (cost > kFullCost) role = SweepRole::brief;
    }
    sweep_.shapes.push_back({problem, role});
    if (role != SweepRole::brief) return;
    for (const NamedSize& size : problem->sizes()) {
      if (size.value > kLongAxis) long_axes_.insert(size.name);
    }
  }

  Accepts accepts_as(const Problem& problem) const {
    return [this, &problem](const std::vector<Index>& values) {
      const ProblemPointer other = resized(problem, values);
      return other && takes(*other);
    };
  }

  // The sizes of shapes that the variant takes, from which the search starts.
  std::vector<std::vector<Index>> starting_points() const {
    std::vector<std::vector<Index>> starts;
    for (const SweptShape& shape : sweep_.shapes) {
      if (shape.role != SweepRole::brief) starts.push_back(values_of(shape.problem->sizes()));
    }
    const Index guesses = variant_.peer ? kGuessesOfAPeer : kGuesses;
    for (Index i = 0; i < guesses && starts.empty(); ++i) {
      const Problem& problem =
          *rejected_[Random(0).between(i, 0, std::ssize(rejected_) - 1)].problem;
      std::vector<Index> guess = likely_sizes(problem.sizes(), Random(i));
      if (accepts_as(problem)(guess)) starts.push_back(std::move(guess));
    }
    return starts;
  }

  // Whether it is long along an axis along which a shape of the sweep is already.
  bool repeats_a_long_axis(const Problem& problem) const {
    return std::ranges::any_of(problem.sizes(), [&](const NamedSize& size) {
      return size.value > kLongAxis && long_axes_.contains(size.name);
    });
  }

  void search() {
    if (rejected_.empty() || rejected_.front().problem->sizes().empty()) return;
    const std::vector<std::vector<Index>> starts = starting_points();
    if (starts.empty()) return;
    // What is found depends on the search, so it goes into stored figures only for want of others.
    const bool lacks_figures = std::cmp_less(
        std::ranges::count(sweep_.shapes, SweepRole::drift, &SweptShape::role), kFewestShapes);
    // One that has many shapes already needs mostly the long ones.
    const bool is_ample = sweep_.shapes.size() >= kAmpleShapes;
    for (Index count = 0; SweptShape shape : rejected_) {
      if (is_ample && shape.role != SweepRole::brief && count++ % 4 != 0) continue;
      if (is_ample && repeats_a_long_axis(*shape.problem)) continue;
      const std::vector<NamedSize> wanted = shape.problem->sizes();
      const auto differences = [&](const std::vector<Index>& start) {
        Index differing = 0;
        for (std::size_t i = 0; i < start.size(); ++i)
          differing += start[i] != wanted[i].value ? 1 : 0;
        return differing;
      };
      const std::vector<Index>& start = *std::ranges::min_element(starts, {}, differences);
      const Accepts accepts = accepts_as(*shape.problem);
      if (!accepts(start)) continue;
      if (shape.role == SweepRole::drift && !lacks_figures) shape.role = SweepRole::limits;
      add(resized(*shape.problem, nearest_accepted(wanted, start, accepts)), shape);
    }
  }

  std::string why_thin(const std::vector<SweptShape>& designed) const {
    const ProblemPointer example =
        rejected_.empty() ? fitted_to_rules(designed.front().problem) : rejected_.front().problem;
    const std::string reason = example ? variant_.declines(*example) : "";
    return fmt::format(
        "takes {} of {} edge shapes, which is too few to check it{}. State its sizes with .takes",
        sweep_.shapes.size(), designed.size(), reason.empty() ? "" : " (" + reason + ")");
  }

  const AnyVariant& variant_;
  const std::function<void()>& keep_alive_;
  VariantSweep sweep_;
  std::set<std::string> texts_, long_axes_;
  std::vector<SweptShape> rejected_;
  int costly_shapes_ = 0;
};

// Spread over the shapes that can work in place. None where that is only a coincidence of some
// sizes.
std::vector<std::string> in_place_edges(const std::vector<SweptShape>& shapes) {
  constexpr std::size_t kCount = 32;
  std::vector<std::string> able;
  for (const SweptShape& shape : shapes) {
    if (can_work_in_place(*shape.problem))
      able.push_back(shape.problem->text() + kInPlaceAttribute);
  }
  std::vector<std::string> texts;
  for (std::size_t i = 0; i < kCount && 3 * able.size() > 2 * shapes.size(); ++i)
    texts.push_back(able[i * able.size() / kCount]);
  return texts;
}

}  // namespace

std::vector<SweptShape> designed_sweep(const Op& op, std::uint64_t seed) {
  std::vector<SweptShape> shapes;
  std::set<std::string> texts;
  const auto add = [&](const std::string& text, SweepRole role) {
    ProblemPointer problem = parse_problem(op, text);
    if (texts.insert(problem->text()).second) shapes.push_back({std::move(problem), role});
  };
  for (const std::string& text : edge_sweep(op, seed)) add(text, SweepRole::drift);
  for (const std::string& text : in_place_edges(shapes)) add(text, SweepRole::limits);
  if (op.further_edges == nullptr) return shapes;
  for (const Edge& edge : op.further_edges(seed))
    add(edge.text, edge.is_brief ? SweepRole::brief : SweepRole::limits);
  return shapes;
}

VariantSweep fit_sweep(const std::vector<SweptShape>& designed, const AnyVariant& variant,
                       const std::function<void()>& keep_alive) {
  return Fitting(variant, keep_alive).fit(designed);
}

}  // namespace kg
