#include "models/backend.h"

namespace kg::model {
namespace {

class LocalBackend final : public Backend {
 public:
  LocalBackend() {
    for (const AnyVariant& variant : registered_variants()) {
      if (variant.target.absence(variant.target.name).empty())
        offers_.push_back(
            {variant.op->name, variant.name, variant.target.name, variant.numerics, variant.peer});
    }
  }

  const std::vector<Offer>& offers() const override { return offers_; }
  bool takes(const Offer& offer, const Problem& problem) override {
    return find_variant(offer.op, offer.name).declines(problem).empty();
  }

  Response run(const Offer& offer, const Problem& problem, Inputs inputs, Effort effort) override {
    const Candidate candidate{&find_variant(offer.op, offer.name)};
    Trial trial{.probe = {}, .inputs = std::move(inputs), .expected = {}};
    Response response;
    const auto thrown = failure_from([&] {
      response = {effort == Effort::output ? Applied{apply(candidate, problem, trial.inputs, 1)}
                                           : apply_and_judge(candidate, problem, trial, 1)};
    });
    if (thrown) response.failures = {*thrown};
    return response;
  }

 private:
  std::vector<Offer> offers_;
};

}  // namespace

std::unique_ptr<Backend> local_backend() { return std::make_unique<LocalBackend>(); }

}  // namespace kg::model
