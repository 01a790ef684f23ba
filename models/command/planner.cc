#include "models/command/planner.h"

#include <cmath>

#include "models/command/mixes.h"

namespace kg::model {
namespace {

// Each of these is a run of the whole model.
constexpr std::size_t kMostGroups = 16, kTriesAtOnce = 8;
constexpr int kRounds = 3;

double power_of(double db) { return db >= kExactDb ? 0 : std::pow(10, -db / 10); }

class Planner {
 public:
  explicit Planner(Session& session)
      : session_(session), backend_(session.options.backend_names().front()) {}

  Planned plan() && {
    Comparison survey = judge(uniform_modes(), "surveying");
    if (outcome_of(survey.run) == Outcome::fail) return {std::move(survey)};
    describe(survey.modes);
    weigh_noise();
    PlanFile plan = file_of(fastest_within_budget(frontier_of(model_)));
    Comparison verified = judge({mode_of(plan, available_)}, "verifying");
    ModeReport& mode = verified.modes.front();
    mode.budget_db = plan.min_snr_db;
    verified.run = records_of(session_, verified.modes);
    if (outcome_of(verified.run) != Outcome::pass) return {std::move(verified)};
    plan.snr_db = std::round(mode.snr_db * 10) / 10;
    plan.time_ns = mode.time_ns.value_or(0);
    return {std::move(verified), std::move(plan)};
  }

 private:
  // Every layer in one precision, wherever it has a variant. fp32 is always allowed, and comes
  // first.
  std::vector<Mode> uniform_modes() const {
    std::vector<Mode> modes{{"f32", available_}};
    for (const Mode& mode : session_.modes_of(backend_)) {
      if (mode.precision != "f32") modes.push_back(mode);
    }
    for (Mode& mode : modes) {
      for (const Node& node : session_.graph.nodes) mode.plan[node.name] = mode.precision;
    }
    return modes;
  }

  Comparison judge(const std::vector<Mode>& modes, const char* activity) {
    Comparison comparison{session_.name, {}, {}};
    for (Pass& pass : session_.run(modes, Effort::timed, activity).passes) {
      if (comparison.modes.empty()) output_links_ = pass.output_links;
      comparison.modes.push_back(report_on(session_, std::move(pass)));
    }
    comparison.run = records_of(session_, comparison.modes);
    return comparison;
  }

  void describe(const std::vector<ModeReport>& modes) {
    const auto cost_of = [&](const Link& link) {
      return session_.conversion_ns({"", available_}, link.elements);
    };
    for (Index i = 0; i < std::ssize(session_.graph.nodes); ++i) {
      std::vector<Option>& options = model_.layers.emplace_back();
      bool is_fused = false;
      for (const ModeReport& mode : modes) {
        const Row& row = mode.rows[i];
        const bool is_real = row.layer.available != nullptr || row.layer.is_fused;
        if (is_real && std::ranges::count(options, row.layer.precision, &Option::precision) == 0)
          options.push_back({row.layer.precision, row.time_ns.value_or(0),
                             power_of(row.layer.isolated_db.value_or(kExactDb))});
        is_fused |= row.layer.is_fused && !session_.graph.nodes[i].is_absorbed;
      }
      const Layer& plain = modes.front().rows[i].layer;
      if (options.empty() || (is_fused && options.size() == 1))
        options.insert(options.begin(), {plain.precision});
      for (const Link& link : plain.links)
        model_.edges.push_back({link.from, i, cost_of(link), is_fused});
    }
    for (const Link& link : output_links_) model_.edges.push_back({link.from, -1, cost_of(link)});
  }

  // How much of a layer's noise reaches the output is measured for groups of neighbours, each in
  // its coarsest precision while the rest are in their finest.
  void weigh_noise() {
    const auto coarsest = [&](std::size_t layer) {
      return std::ranges::max_element(model_.layers[layer], {}, &Option::noise) -
             model_.layers[layer].begin();
    };
    std::vector<std::size_t> noisy;
    for (std::size_t layer = 0; layer < model_.layers.size(); ++layer) {
      if (coarsest(layer) != 0) noisy.push_back(layer);
    }
    const std::size_t groups = std::min(noisy.size(), kMostGroups);
    const auto group_of = [&](std::size_t i) { return i * groups / noisy.size(); };
    std::vector<Mix> mixes(groups, Mix{std::vector<std::size_t>(model_.layers.size())});
    for (std::size_t i = 0; i < noisy.size(); ++i) {
      Mix& mix = mixes[group_of(i)];
      mix.choices[noisy[i]] = coarsest(noisy[i]);
      mix.noise += model_.layers[noisy[i]][mix.choices[noisy[i]]].noise;
    }
    const std::vector<double> measured = snr_of(mixes, "weighing");
    for (std::size_t i = 0; i < noisy.size(); ++i) {
      const double gain =
          std::max(power_of(measured[group_of(i)]) / mixes[group_of(i)].noise, 1e-9);
      for (Option& option : model_.layers[noisy[i]]) option.noise *= gain;
    }
  }

  // Noise falls along the frontier only by prediction, so each round runs an even spread of the
  // mixes that are faster than the best so far. The last, the quietest, stands if none keeps the
  // budget.
  Mix fastest_within_budget(const std::vector<Mix>& frontier) {
    std::size_t first = 0;
    std::size_t best = frontier.size() - 1;
    for (int round = 0; round < kRounds && first < best; ++round) {
      const std::size_t count = std::min(best - first, kTriesAtOnce);
      std::vector<std::size_t> tried(count);
      std::vector<Mix> mixes(count);
      for (std::size_t i = 0; i < count; ++i)
        mixes[i] = frontier[tried[i] = first + i * (best - first) / count];
      const std::vector<double> measured = snr_of(mixes, "trying");
      const auto passing = static_cast<std::size_t>(
          std::ranges::find_if(measured,
                               [&](double db) { return db >= session_.options.min_snr_db; }) -
          measured.begin());
      if (passing < count) best = tried[passing];
      if (passing > 0) first = tried[passing - 1] + 1;
    }
    return frontier[best];
  }

  std::vector<double> snr_of(const std::vector<Mix>& mixes, const char* activity) {
    std::vector<Mode> modes(mixes.size());
    std::ranges::transform(mixes, modes.begin(),
                           [&](const Mix& mix) { return mode_of(file_of(mix), available_); });
    std::vector<double> all(modes.size());
    std::ranges::transform(session_.run(modes, Effort::output, activity).passes, all.begin(),
                           &Pass::snr_db);
    return all;
  }

  PlanFile file_of(const Mix& mix) const {
    PlanFile plan{session_.name, backend_, session_.options.min_snr_db};
    for (std::size_t i = 0; i < mix.choices.size(); ++i)
      plan.layers.push_back(
          {session_.graph.nodes[i].name, model_.layers[i][mix.choices[i]].precision});
    return plan;
  }

  Session& session_;
  std::string backend_;
  std::vector<const AvailableVariant*> available_ = offers_of(session_.backend, backend_);
  std::vector<Link> output_links_;
  MixModel model_;
};

}  // namespace

Planned plan_precisions(Session& session) { return Planner(session).plan(); }

}  // namespace kg::model
