#include "driver/lane.h"

#include <algorithm>
#include <numeric>

namespace kg {

// Wide enough for plain loops in a debug build on a busy machine.
WorkerLimits limits_for(const Plan& plan, const Member& member) {
  const double timeout = plan.selection.timeout;
  const double scaled = 10 + member.operations / 1e7 + member.memory / 2e7;
  return {.seconds = timeout > 0 ? timeout : scaled, .bytes = 4e9 + 4 * member.memory};
}

Request request_for(const Plan& plan, Verb verb, const Case& one, const Member& member) {
  return {.verb = verb,
          .op = one.record.op,
          .variants = {one.record.variant},
          .shapes = {{member.text}},
          .tensors = plan.selection.tensors,
          .seed = plan.selection.seed,
          .threads = plan.selection.threads,
          .stands_alone = !one.is_pooled(),
          .cold = plan.selection.cold,
          .choice = plan.selection.candidate.value_or(0),
          .only_choice = plan.selection.candidate.has_value()};
}

std::variant<Reply, Loss> Lane::ask(std::size_t suite, const Request& request,
                                    const Member& member) {
  Worker& worker =
      workers_.try_emplace(suite, plan_.suites[suite].path, plan_.selection.surroundings, arena_)
          .first->second;
  auto answer = worker.ask(request, limits_for(plan_, member));
  // An exception can leave a library or a GPU context broken for whatever runs next.
  const auto threw = [](const VariantResult& result) {
    return std::ranges::any_of(result.failures,
                               [](auto& f) { return f.kind >= FailureKind::exception; });
  };
  const Reply* reply = std::get_if<Reply>(&answer);
  if (reply == nullptr || std::ranges::any_of(reply->results, threw)) workers_.erase(suite);
  return answer;
}

std::vector<VariantResult> Lane::run(std::size_t suite, Request request, const Member& member) {
  std::vector<VariantResult> results(request.variants.size());
  std::vector<std::size_t> remaining(results.size());
  std::iota(remaining.begin(), remaining.end(), 0);
  while (!remaining.empty()) {
    auto answer = ask(suite, request, member);
    if (auto* reply = std::get_if<Reply>(&answer)) {
      for (std::size_t i = 0; i < remaining.size(); ++i)
        results[remaining[i]] = std::move(reply->results.at(i));
      break;
    }
    const Loss& loss = std::get<Loss>(answer);
    // Lost outside any kernel, perhaps to a heap that one of them corrupted: try each alone.
    if (loss.variant < 0 && remaining.size() > 1) {
      const std::vector<std::string> variants = request.variants;
      for (std::size_t i = 0; i < remaining.size(); ++i) {
        request.variants = {variants[i]};
        results[remaining[i]] = run(suite, request, member).front();
      }
      break;
    }
    const int culprit = std::max(loss.variant, 0);
    results[remaining.at(culprit)].failures = {loss.failure};
    remaining.erase(remaining.begin() + culprit);
    request.variants.erase(request.variants.begin() + culprit);
  }
  return results;
}

}  // namespace kg
