#pragma once
#include "bench/measure/arena.h"
#include "driver/check/worker_pool.h"
#include "models/backend.h"

namespace kg::model {

// The variants of suites, in worker processes.
class WorkerBackend final : public Backend {
 public:
  // Throws InputError.
  WorkerBackend(Selection selection, Config config,
                const std::vector<std::filesystem::path>& default_suites);

  const std::vector<AvailableVariant>& available_variants() const override { return available_; }
  bool takes(const AvailableVariant& available, const Problem& problem) override;
  // A variant is tuned and timed once on each problem.
  Response run(const AvailableVariant& available, const Problem& problem, Inputs inputs,
               Effort effort) override;

  // It has no cases.
  const Plan& plan() const { return plan_; }
  const VariantInfo& info(const AvailableVariant& available) const {
    return *infos_[&available - available_.data()];
  }
  Effort fullest_effort() const {
    return plan_.selection.no_timing ? Effort::judged : Effort::timed;
  }

 private:
  struct Known {
    std::optional<Member> member = {};  // Nothing if it is declined.
    std::optional<int> choice = {};
    std::vector<double> samples_ns = {};
  };

  Request request(Verb verb, const AvailableVariant& available, const Problem& problem) const;
  Known& known(const AvailableVariant& available, const Problem& problem);

  Plan plan_;
  Arena arena_;
  WorkerPool workers_{plan_, arena_.file()};
  std::vector<AvailableVariant> available_;
  std::vector<const VariantInfo*> infos_;
  std::map<std::pair<const AvailableVariant*, std::string>, Known> known_;
};

}  // namespace kg::model
