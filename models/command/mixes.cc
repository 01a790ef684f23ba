#include "models/command/mixes.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace kg::model {
namespace {

constexpr Index kLongestRun = 12;
constexpr double kForbidden = 1e15;
// Prices of noise, in steps of this many decibels.
constexpr double kPriceStepDb = 0.75;

class Search {
 public:
  explicit Search(const MixModel& model)
      : model_(model), edges_(model.layers.size()), options_(model.layers.size()) {
    for (const Edge& edge : model.edges) {
      for (const Index end : {edge.from, edge.to}) {
        if (end >= 0) edges_[end].push_back(&edge);
      }
    }
    for (std::size_t layer = 0; layer < options_.size(); ++layer) {
      for (const Option& option : model.layers[layer])
        options_[layer].push_back(code_of(option.precision));
    }
    choices_.resize(options_.size());
  }

  std::size_t precisions() const { return names_.size(); }
  void make_uniform(std::size_t precision) {
    for (Index layer = 0; layer < std::ssize(choices_); ++layer)
      choices_[layer] = option_for(layer, precision, 0);
  }

  // Lowers time + price * noise by changing runs of neighbouring layers at once, since one layer
  // alone seldom repays two conversions.
  void descend(double price) {
    for (bool improved = true; improved;) {
      improved = false;
      for (Index first = 0; first < std::ssize(choices_); ++first) {
        for (std::size_t precision = 0; precision < precisions(); ++precision)
          improved |= try_run(first, precision, price);
      }
    }
  }

  Mix mix() const {
    Mix mix{choices_};
    for (std::size_t layer = 0; layer < choices_.size(); ++layer) {
      mix.time += model_.layers[layer][choices_[layer]].time;
      mix.noise += model_.layers[layer][choices_[layer]].noise;
    }
    for (const Edge& edge : model_.edges) mix.time += time_of(edge);
    return mix;
  }

 private:
  static constexpr std::size_t kF32 = 0, kInt8 = 1;

  std::size_t code_of(const std::string& name) {
    if (std::ranges::count(names_, name) == 0) names_.push_back(name);
    return std::ranges::find(names_, name) - names_.begin();
  }
  std::size_t option_for(Index layer, std::size_t precision, std::size_t otherwise) const {
    const auto found = std::ranges::find(options_[layer], precision);
    return found == options_[layer].end() ? otherwise : found - options_[layer].begin();
  }

  double time_of(const Edge& edge) const {
    const auto at = [&](Index end) { return end < 0 ? kF32 : options_[end][choices_[end]]; };
    if (edge.is_fusion && (at(edge.from) == kInt8) != (at(edge.to) == kInt8)) return kForbidden;
    return at(edge.from) == at(edge.to) ? 0 : edge.time;
  }

  // Forbidden edges are counted apart, or their size would swallow the times.
  std::pair<int, double> cost_at(Index layer, double price) const {
    const Option& option = model_.layers[layer][choices_[layer]];
    std::pair cost(0, option.time + price * option.noise);
    for (const Edge* edge : edges_[layer]) {
      const double time = time_of(*edge);
      time == kForbidden ? cost.first += 1 : cost.second += time;
    }
    return cost;
  }

  // Keeps the length of run that gains most.
  bool try_run(Index first, std::size_t precision, double price) {
    const Index end = std::min(first + kLongestRun, std::ssize(choices_));
    const std::vector<std::size_t> before(choices_.begin() + first, choices_.begin() + end);
    if (option_for(first, precision, before[0]) == before[0]) return false;
    std::pair change(0, 0.0);
    std::pair best(0, 0.0);
    double scale = 0;
    Index kept = first;
    for (Index layer = first; layer < end; ++layer) {
      const auto old_cost = cost_at(layer, price);
      choices_[layer] = option_for(layer, precision, choices_[layer]);
      const auto new_cost = cost_at(layer, price);
      change = {change.first + new_cost.first - old_cost.first,
                change.second + (new_cost.second - old_cost.second)};
      scale += old_cost.second;
      if (std::pair(change.first, change.second + 1e-9 * scale) >= best) continue;
      best = change;
      kept = layer + 1;
    }
    std::copy(before.begin() + (kept - first), before.end(), choices_.begin() + kept);
    return kept > first;
  }

  const MixModel& model_;
  std::vector<std::string> names_{"f32", "int8"};
  std::vector<std::vector<const Edge*>> edges_;
  std::vector<std::vector<std::size_t>> options_;
  std::vector<std::size_t> choices_;
};

}  // namespace

std::vector<Mix> frontier_of(const MixModel& model) {
  Search search(model);
  std::vector<Mix> mixes;
  for (std::size_t start = 0; start < search.precisions(); ++start) {
    // From cheap noise to dear, and back, so that each search starts near its answer.
    for (const double direction : {1, -1}) {
      search.make_uniform(start);
      const double unit = std::min(search.mix().time, kForbidden / 1e4) + 1;
      for (int step = -120; step <= 120; ++step) {
        search.descend(unit * std::pow(10, (60 + direction * step * kPriceStepDb) / 10));
        if (mixes.empty() || mixes.back().choices != search.mix().choices)
          mixes.push_back(search.mix());
      }
    }
  }
  std::ranges::sort(mixes, {}, [](const Mix& mix) { return std::pair(mix.time, mix.noise); });
  std::vector<Mix> frontier;
  for (Mix& mix : mixes) {
    if (frontier.empty() || (mix.noise < frontier.back().noise && mix.time < kForbidden))
      frontier.push_back(std::move(mix));
  }
  return frontier;
}

}  // namespace kg::model
