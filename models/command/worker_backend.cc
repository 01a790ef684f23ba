#include "models/command/worker_backend.h"

#include "results/gate/scope.h"
#include "suite/protocol/exchange.h"

namespace kg::model {
namespace {

Plan plan_without_cases(Selection selection, Config config,
                        const std::vector<std::filesystem::path>& suites) {
  selection.workloads.clear();
  config.workloads.clear();
  return make_plan(selection, std::move(config), suites);
}

}  // namespace

WorkerBackend::WorkerBackend(Selection selection, Config config,
                             const std::vector<std::filesystem::path>& default_suites)
    : plan_(plan_without_cases(std::move(selection), std::move(config), default_suites)) {
  const std::regex pattern = parse_pattern(plan_.selection.variants, "--variant");
  for (std::size_t suite = 0; suite < plan_.suites.size(); ++suite) {
    for (const VariantInfo& info : plan_.suites[suite].hello.variants) {
      if (!info.unavailable_reason.empty() || !std::regex_search(info.name, pattern)) continue;
      if (!info.block_format.empty() || !info.numerics.operand_types.empty()) continue;
      available_.push_back({info.op, info.name, info.target, info.numerics, info.peer, suite,
                            plan_.suites[suite].path.filename().string()});
      infos_.push_back(&info);
    }
  }
}

Request WorkerBackend::request(Verb verb, const AvailableVariant& available,
                               const Problem& problem) const {
  return {.verb = verb,
          .op = available.op,
          .variants = {available.name},
          .shapes = {{problem.text()}},
          .threads = plan_.selection.threads,
          .cold = plan_.selection.cold};
}

WorkerBackend::Known& WorkerBackend::known(const AvailableVariant& available,
                                           const Problem& problem) {
  const auto [entry, is_new] = known_.try_emplace({&available, problem.text()});
  if (!is_new) return entry->second;
  const auto answer = workers_.ask(available.suite, request(Verb::resolve, available, problem), {});
  // A variant that crashes while it considers a shape is given it, so that the crash is reported.
  const Reply* reply = std::get_if<Reply>(&answer);
  const ProblemInfo info =
      reply != nullptr ? reply->problems.at(0) : ProblemInfo{.declined = {""}, .memory = {0}};
  if (info.error.empty() && info.declined.at(0).empty())
    entry->second.member = Member{problem.text(), problem.operations(), info.memory.at(0)};
  return entry->second;
}

bool WorkerBackend::takes(const AvailableVariant& available, const Problem& problem) {
  return known(available, problem).member.has_value();
}

Response WorkerBackend::run(const AvailableVariant& available, const Problem& problem,
                            Inputs inputs, Effort effort) {
  Known& own = known(available, problem);
  const Member member = own.member.value_or(Member());
  if (effort == Effort::timed && !own.choice && info(available).prepares)
    own.choice = workers_.run(available.suite, request(Verb::tune, available, problem), member)
                     .front()
                     .choice;
  const bool times = effort == Effort::timed && own.samples_ns.empty();
  Request applying = request(effort == Effort::output ? Verb::apply
                             : times                  ? Verb::judge_and_time
                                                      : Verb::judge,
                             available, problem);
  applying.choice = own.choice.value_or(0);

  Exchange(arena_.file()).write(inputs);
  VariantResult result = workers_.run(available.suite, applying, member).front();
  Response response{{.failures = std::move(result.failures)}};
  if (result.outputs.empty()) return response;
  const Operand output = problem.signature(available.numerics).output;
  Exchange exchange(arena_.file());
  response.output = exchange.read(output);
  if (effort == Effort::output) return response;
  response.ideal = exchange.read(output);
  response.figures = result.figures.at(0);
  if (times) own.samples_ns = std::move(result.samples_ns);
  if (effort == Effort::timed && response.failures.empty()) response.samples_ns = own.samples_ns;
  return response;
}

}  // namespace kg::model
