#include "driver/plan/shard.h"

#include <algorithm>
#include <numeric>

#include "driver/plan/completeness.h"

namespace kg {

// About the seconds on one core, over all probes.
double checking_cost(double operations, double bytes) {
  return 1e-3 + operations / 4e9 + bytes / 5e7;
}

void keep_shard(Plan& plan) {
  const Selection& selection = plan.selection;
  plan.gaps_of_whole = gaps_in(plan);
  Shard& shard = plan.shard.emplace(Shard{selection.shard, selection.shards, {}});
  for (const Case& test_case : plan.cases) shard.all.push_back(test_case.record.id());

  // The dearest case first, each to the shard with the least so far.
  std::vector<std::size_t> order(plan.cases.size());
  std::ranges::iota(order, 0);
  std::ranges::stable_sort(order, std::greater(),
                           [&](std::size_t i) { return plan.cases[i].cost; });
  std::vector<double> loads(shard.count);
  std::vector<bool> is_ours(order.size());
  for (const std::size_t i : order) {
    const auto lightest = std::ranges::min_element(loads);
    *lightest += plan.cases[i].cost;
    is_ours[i] = lightest - loads.begin() + 1 == shard.number;
  }
  std::vector<Case> kept;
  for (std::size_t i = 0; i < is_ours.size(); ++i) {
    if (is_ours[i]) kept.push_back(std::move(plan.cases[i]));
  }
  plan.cases = std::move(kept);
}

}  // namespace kg
