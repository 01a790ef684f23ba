#include "models/backend.h"

namespace kg::model {
namespace {

class LocalBackend final : public Backend {
 public:
  LocalBackend() {
    for (const AnyVariant& variant : registered_variants()) {
      if (variant.numerics.weight_blocks != nullptr || !variant.numerics.operand_types.empty())
        continue;
      if (variant.target.unavailable_reason(variant.target.name).empty())
        available_.push_back(
            {variant.op->name, variant.name, variant.target.name, variant.numerics, variant.peer});
    }
  }

  const std::vector<AvailableVariant>& available_variants() const override { return available_; }
  bool takes(const AvailableVariant& available, const Problem& problem) override {
    return find_variant(available.op, available.name).declines(problem).empty();
  }

  Response run(const AvailableVariant& available, const Problem& problem, Inputs inputs,
               Effort effort) override {
    const Candidate candidate{&find_variant(available.op, available.name)};
    TestVector test_vector{.probe = {}, .inputs = std::move(inputs), .expected = {}};
    Response response;
    const auto thrown = failure_from([&] {
      response = {effort == Effort::output
                      ? LayerResult{run_layer(candidate, problem, test_vector.inputs, 1)}
                      : run_and_judge_layer(candidate, problem, test_vector, 1)};
    });
    if (thrown) response.failures = {*thrown};
    return response;
  }

 private:
  std::vector<AvailableVariant> available_;
};

}  // namespace

std::unique_ptr<Backend> local_backend() { return std::make_unique<LocalBackend>(); }

}  // namespace kg::model
