#include "driver/check/worker_pool.h"

#include <algorithm>
#include <numeric>

namespace kg {

namespace {

// A vendor's library loads code as it is needed, and compiles some for each shape.
constexpr double kDeviceStepSeconds = 30, kDeviceLibraryBytes = 4e9;

// Null if all the variants of the request run on the host.
const VariantInfo* device_variant(const Suite& suite, const Request& request) {
  const auto found = std::ranges::find_if(suite.hello.variants, [&](const VariantInfo& variant) {
    return !variant.on_host && variant.op == request.op &&
           std::ranges::count(request.variants, variant.name) != 0;
  });
  return found == suite.hello.variants.end() ? nullptr : &*found;
}

}  // namespace

// Wide enough for plain loops in a debug build on a busy machine.
WorkerLimits limits_for(const Plan& plan, const Member& member, bool on_host) {
  WorkerLimits limits{.seconds = 10 + member.operations / 1e7 + member.memory / 2e7,
                      .bytes = 4e9 + 4 * member.memory};
  if (!on_host) {
    limits.seconds += kDeviceStepSeconds;
    limits.bytes += kDeviceLibraryBytes;
    limits.start_seconds = kDeviceStartSeconds;
  }
  if (plan.selection.timeout > 0) limits.seconds = plan.selection.timeout;
  return limits;
}

Request request_for(const Plan& plan, Verb verb, const Case& test_case, const Member& member) {
  return {.verb = verb,
          .op = test_case.record.op,
          .variants = {test_case.record.variant},
          .shapes = {{member.text}},
          .tensors = plan.selection.tensors,
          .seed = plan.selection.seed,
          .threads = plan.selection.threads,
          .stands_alone = !test_case.is_pooled() && !plan.selection.one_draw,
          .cold = plan.selection.cold,
          .choice = plan.selection.candidate.value_or(0),
          .only_choice = plan.selection.candidate.has_value(),
          .is_brief = member.role == SweepRole::brief};
}

std::variant<Reply, WorkerFailure> WorkerPool::ask(std::size_t suite, const Request& request,
                                                   const Member& member) {
  const VariantInfo* on_device = device_variant(plan_.suites[suite], request);
  // Another suite's worker may hold the one context that the device allows.
  if (on_device != nullptr && on_device->capacity.processes == 1)
    std::erase_if(workers_, [&](const auto& entry) { return entry.first != suite; });
  Worker& worker =
      workers_.try_emplace(suite, plan_.suites[suite].path, plan_.selection.surroundings, arena_)
          .first->second;
  auto answer = worker.ask(request, limits_for(plan_, member, on_device == nullptr));
  const auto threw = [](const VariantResult& result) {
    return std::ranges::any_of(result.failures, ends_worker, &Failure::kind);
  };
  const Reply* reply = std::get_if<Reply>(&answer);
  if (reply == nullptr || std::ranges::any_of(reply->results, threw)) workers_.erase(suite);
  return answer;
}

std::vector<VariantResult> WorkerPool::run(std::size_t suite, Request request,
                                           const Member& member) {
  std::vector<VariantResult> results(request.variants.size());
  std::vector<std::size_t> remaining(results.size());
  std::ranges::iota(remaining, 0);
  while (!remaining.empty()) {
    auto answer = ask(suite, request, member);
    if (auto* reply = std::get_if<Reply>(&answer)) {
      for (std::size_t i = 0; i < remaining.size(); ++i)
        results[remaining[i]] = std::move(reply->results.at(i));
      break;
    }
    const WorkerFailure& lost = std::get<WorkerFailure>(answer);
    // Lost outside any kernel, perhaps to a heap that one of them corrupted: try each alone.
    if (lost.variant < 0 && remaining.size() > 1) {
      const std::vector<std::string> variants = request.variants;
      for (std::size_t i = 0; i < remaining.size(); ++i) {
        request.variants = {variants[i]};
        results[remaining[i]] = run(suite, request, member).front();
      }
      break;
    }
    const int culprit = std::max(lost.variant, 0);
    results[remaining.at(culprit)].failures = {lost.failure};
    remaining.erase(remaining.begin() + culprit);
    request.variants.erase(request.variants.begin() + culprit);
  }
  return results;
}

}  // namespace kg
