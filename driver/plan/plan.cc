#include "driver/plan/plan.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <future>
#include <map>

#include <kernelgate/error.h>

#include "base/host.h"
#include "driver/plan/shard.h"
#include "driver/plan/sources.h"
#include "driver/plan/worker.h"
#include "results/gate/scope.h"

namespace kg {
namespace {

// The chosen variants of one op in one suite.
struct Group {
  std::size_t suite;
  std::string op;
  std::vector<VariantInfo> variants;
};

class Planner {
 public:
  Planner(const Selection& selection, Config config)
      : plan_{.selection = selection,
              .config = std::move(config),
              .suites = {},
              .cases = {},
              .scope = {},
              .notes = {}} {}

  Plan make(const std::vector<std::filesystem::path>& default_suites) && {
    const Selection& selection = plan_.selection;
    const std::regex pattern = parse_pattern(selection.variants, "--variant");
    const std::vector<Source> sources = sources_of(selection, plan_.config, plan_.notes);
    start_suites(chosen_suites(selection, plan_.config, default_suites),
                 selection.suites.empty() && plan_.config.suites.empty());
    const std::vector<Group> groups = choose_groups(pattern);
    require_known_ops(sources);
    const bool has_edges =
        !selection.timed_only && std::ranges::count(sources, kEdges, &Source::workload) > 0;
    const auto edges = has_edges ? edges_of(groups) : std::vector<Reply>();
    for (const Source& source : sources) {
      for (const Group& group : groups) {
        if (source.workload == kEdges && has_edges) add_edges(group, edges[&group - groups.data()]);
        if (source.op == group.op) add_shapes(source, group);
      }
    }
    for (const Group& group : groups) canonicalise_known_failures(group);
    report_too_large();
    set_scope(sources);
    std::ranges::stable_sort(plan_.cases, {}, [&](const Case& test_case) {
      return std::tie(test_case.record.op,
                      order_.at({test_case.record.op, test_case.record.problem}),
                      test_case.record.variant);
    });
    mark_sweeps_to_pair();
    if (selection.shards > 0 && !selection.is_base) keep_shard(plan_);
    return std::move(plan_);
  }

 private:
  void start_suites(const std::vector<std::filesystem::path>& paths, bool built_in) {
    if (paths.empty()) throw InputError("no suite: give --suite, or `suites` in kernelgate.toml");
    for (const auto& path : paths)
      workers_.push_back(std::make_unique<Worker>(path, plan_.selection.surroundings));
    for (const auto& path : paths) {
      const auto worker = workers_.begin() + std::ssize(plan_.suites);
      try {
        plan_.suites.push_back({path, (*worker)->hello(), (*worker)->loaded_objects()});
      } catch (const LibraryMissing&) {
        // A package can reach a machine without NVIDIA's libraries, which is absent hardware.
        if (!built_in || path.filename() != kCudaPeersSuite) throw;
        plan_.notes.emplace_back("the CUDA peers were left out: cuDNN is not installed");
        workers_.erase(worker);
      }
    }
  }

  std::vector<Group> choose_groups(const std::regex& pattern) {
    const std::vector<std::string>& ops = plan_.selection.ops;
    std::vector<Group> groups;
    std::set<std::string> known_ops;
    std::map<std::string, std::size_t> homes;
    for (std::size_t suite = 0; suite < plan_.suites.size(); ++suite) {
      for (const VariantInfo& variant : plan_.suites[suite].hello.variants) {
        known_ops.insert(variant.op);
        if (!ops.empty() && std::ranges::count(ops, variant.op) == 0) continue;
        if (!std::regex_search(variant.name, pattern)) {
          left_out_.push_back(variant.op + "/" + variant.name);
          continue;
        }
        if (const auto [home, added] = homes.emplace(variant.op + "/" + variant.name, suite);
            !added) {
          throw InputError(fmt::format("{} is in both {} and {}", home->first,
                                       plan_.suites[home->second].path.string(),
                                       plan_.suites[suite].path.string()));
        }
        if (groups.empty() || groups.back().suite != suite || groups.back().op != variant.op) {
          groups.push_back({suite, variant.op, {}});
        }
        groups.back().variants.push_back(variant);
      }
    }
    for (const std::string& op : ops) {
      if (known_ops.contains(op) || plan_.selection.is_base) continue;
      throw InputError(
          fmt::format("no suite has the op '{}'; they have {}", op, fmt::join(known_ops, ", ")));
    }
    return groups;
  }

  // A misspelt op in the project's own workload would otherwise drop its shapes unnoticed.
  void require_known_ops(const std::vector<Source>& sources) const {
    if (!plan_.selection.suites.empty()) return;
    for (const Source& source : sources) {
      const auto has_op = [&](const Suite& suite) {
        return std::ranges::count(suite.hello.variants, source.op, &VariantInfo::op) != 0;
      };
      if (source.origin.empty() || std::ranges::any_of(plan_.suites, has_op)) continue;
      throw InputError(fmt::format("{}: no suite has the op '{}'", source.origin, source.op));
    }
  }

  Reply resolve(const Group& group, Verb verb, const std::vector<ShapeLine>& shapes,
                const std::vector<std::string>& tensors = {}) {
    Request request{.verb = verb, .op = group.op, .tensors = tensors, .seed = plan_.selection.seed};
    for (const VariantInfo& variant : group.variants) request.variants.push_back(variant.name);
    for (const ShapeLine& shape : shapes) request.shapes.push_back({shape.text, shape.batch});
    Reply reply = workers_[group.suite]->ask(request);
    const std::vector<ProblemInfo>& problems = reply.problems;
    for (std::size_t i = 0; i < problems.size(); ++i) {
      if (problems[i].error.empty() || (plan_.selection.is_base && verb == Verb::resolve)) continue;
      if (shapes.empty())
        throw InputError(fmt::format("the edges of {}: {}", group.op, problems[i].error));
      throw InputError(fmt::format("{}: bad {} shape '{:.100}'{}: {}", shapes[i].origin, group.op,
                                   shapes[i].text, tensors.empty() ? "" : " or --tensor",
                                   problems[i].error));
    }
    return reply;
  }

  // Null if an earlier source already gave this case, which then counts the extra uses.
  Case* add_case(const Group& group, const VariantInfo& variant, const std::string& workload,
                 const ProblemInfo& problem) {
    const Suite& suite = plan_.suites[group.suite];
    Record record{
        .op = group.op,
        .variant = variant.name,
        .problem = problem.text + (problem.data.empty() ? "" : kDataAttribute + problem.data),
        .precision = variant.precision(),
        .suite = suite.path.filename().string(),
        .target = variant.target,
        .architecture = variant.architecture,
        .peer = variant.peer,
        .arithmetic = variant.numerics.arithmetic,
        .needs = variant.needs,
        .workload = workload,
        .name = problem.name,
        .uses = problem.uses,
        .accuracy = {.probes_version = variant.probes_version}};
    const auto [entry, added] = case_index_.emplace(record.id(), plan_.cases.size());
    if (!added) {
      Record& first = plan_.cases[entry->second].record;
      first.uses += problem.uses;
      if (!workload.empty() && std::ranges::count(first.workloads(), workload) == 0)
        first.other_workloads.push_back(workload);
      return nullptr;
    }
    if (!variant.unavailable_reason.empty()) {
      record.status = Status::unavailable;
      record.reason = variant.unavailable_reason;
    }
    order_.emplace(std::pair(group.op, record.problem), order_.size());
    return &plan_.cases.emplace_back(Case{group.suite, variant, std::move(record), {}});
  }

  static double cost_of(const ProblemInfo& problem, std::size_t variant) {
    return problem.declined[variant].empty()
               ? checking_cost(problem.operations, problem.bytes[variant])
               : 0;
  }

  static void decline(Record& record, std::string reason) {
    record.status = Status::unsupported;
    record.reason = std::move(reason);
  }

  // All suites work on theirs at once.
  std::vector<Reply> edges_of(const std::vector<Group>& groups) {
    std::vector<Reply> edges(groups.size());
    const auto fetch = [&](std::size_t suite) {
      for (std::size_t i = 0; i < groups.size(); ++i) {
        const bool any_runs = std::ranges::any_of(
            groups[i].variants, [](auto& v) { return v.unavailable_reason.empty(); });
        if (groups[i].suite == suite && (any_runs || plan_.selection.shards > 0))
          edges[i] = resolve(groups[i], Verb::edges, {});
      }
    };
    std::vector<std::future<void>> suites(workers_.size());
    for (std::size_t suite = 0; suite < suites.size(); ++suite)
      suites[suite] = std::async(std::launch::async, fetch, suite);
    for (auto& suite : suites) suite.get();
    return edges;
  }

  void add_edges(const Group& group, const Reply& edges) {
    for (std::size_t v = 0; v < group.variants.size(); ++v) {
      Case* test_case = add_case(group, group.variants[v], kEdges, {.text = kEdges});
      if (test_case == nullptr) continue;
      for (const ProblemInfo& problem : edges.problems) test_case->cost += cost_of(problem, v);
      if (!test_case->record.ran()) continue;
      test_case->members = sweep_members(edges.problems, v);
      Record& record = test_case->record;
      record.accuracy.designed_cases = edges.designed_shapes;
      if (v < edges.sweep_gaps.size() && !edges.sweep_gaps[v].empty())
        test_case->gap = record.variant_id() + " " + edges.sweep_gaps[v];
      if (test_case->members.empty()) decline(test_case->record, "declines every edge shape");
    }
  }

  void add_shapes(const Source& source, const Group& group) {
    const std::vector<ProblemInfo> problems =
        resolve(group, Verb::resolve, source.shapes, plan_.selection.tensors).problems;
    for (std::size_t i = 0; i < problems.size(); ++i) {
      const ProblemInfo& problem = problems[i];
      if (!problem.error.empty()) continue;
      for (std::size_t v = 0; v < group.variants.size(); ++v) {
        Case* test_case = add_case(group, group.variants[v], source.workload, problem);
        if (test_case == nullptr) continue;
        test_case->cost += problem.declined[v].empty() ? cost_of(problem, v) + kTimingCost : 0;
        if (!test_case->record.ran()) continue;
        test_case->record.timing.operations = problem.operations;
        test_case->record.timing.bytes = problem.bytes[v];
        if (problem.memory[v] > memory_) {
          decline(test_case->record,
                  fmt::format("{}: needs {:.3g} GB of memory, and {:.3g} GB are usable", kTooLarge,
                              problem.memory[v] / 1e9, memory_ / 1e9));
          too_large_.emplace(fmt::format("{}: {}", source.shapes[i].origin, problem.text),
                             test_case->record.reason);
        } else if (!problem.declined[v].empty()) {
          decline(test_case->record, problem.declined[v]);
        } else {
          test_case->members.push_back({problem.text, problem.operations, problem.memory[v],
                                        problem.least[v], problem.bytes[v]});
        }
      }
    }
  }

  void canonicalise_known_failures(const Group& group) {
    for (KnownFailure& known : plan_.config.known_failures) {
      if (known.op != group.op ||
          std::ranges::count(group.variants, known.variant, &VariantInfo::name) == 0) {
        continue;
      }
      std::vector<ShapeLine> shapes;
      shapes.reserve(known.problems.size());
      for (const std::string& text : known.problems) shapes.push_back({text, 0, known.origin});
      std::ranges::transform(resolve(group, Verb::resolve, shapes).problems, known.problems.begin(),
                             &ProblemInfo::text);
    }
  }

  // Among other work such a shape is only declined. If there is nothing else, it is the mistake.
  void report_too_large() {
    const bool any_runs = std::ranges::any_of(
        plan_.cases, [](auto& test_case) { return !test_case.members.empty(); });
    for (const auto& [shape, reason] : too_large_) {
      const std::string message = fmt::format("{} is {}", shape, reason);
      if (!any_runs) throw InputError(message);
      plan_.notes.push_back(message);
    }
  }

  // Not where the user chose workloads that have no shape of its op, nor where nothing at all is
  // timed, which is a mistake in the selection.
  void mark_sweeps_to_pair() {
    std::set<std::string> offered;
    std::set<std::string> timed;
    for (const Case& test_case : plan_.cases) {
      if (test_case.is_pooled()) continue;
      offered.insert(test_case.record.variant_id());
      if (!test_case.members.empty()) timed.insert(test_case.record.variant_id());
    }
    for (Case& test_case : plan_.cases) {
      const std::string variant = test_case.record.variant_id();
      const bool is_wanted = offered.contains(variant) || plan_.selection.takes_default_workloads();
      test_case.is_paired_on_edges = test_case.is_pooled() && !test_case.members.empty() &&
                                     !test_case.record.peer && is_wanted && !timed.empty() &&
                                     !timed.contains(variant);
    }
  }

  void set_scope(const std::vector<Source>& sources) {
    const Config& config = plan_.config;
    plan_.scope = {.ops = plan_.selection.ops,
                   .variants = plan_.selection.variants,
                   .left_out = left_out_,
                   .config = config.file.empty() ? kConfigName : config.file.filename().string(),
                   .defaults = config.workloads,
                   .by_default = plan_.selection.takes_default_workloads()};
    for (const auto& path : plan_.selection.suites)
      plan_.scope.suites.push_back(path.filename().string());
    std::set<std::string> workloads;
    for (const Source& source : sources) workloads.insert(source.workload);
    workloads.erase("");
    plan_.scope.workloads.assign(workloads.begin(), workloads.end());
  }

  Plan plan_;
  double memory_ = usable_memory();
  std::vector<std::unique_ptr<Worker>> workers_;
  std::map<std::string, std::size_t> case_index_;
  std::map<std::pair<std::string, std::string>, std::size_t> order_;  // Of problems, as given.
  std::map<std::string, std::string> too_large_;
  std::vector<std::string> left_out_;
};

}  // namespace

std::vector<Member> sweep_members(const std::vector<ProblemInfo>& problems, std::size_t variant) {
  std::vector<Member> members;
  std::set<std::string_view> seen;
  for (const ProblemInfo& problem : problems) {
    if (!problem.declined[variant].empty() || !seen.insert(problem.text).second) continue;
    members.push_back({problem.text,
                       problem.operations,
                       problem.memory[variant],
                       {},
                       problem.bytes[variant],
                       problem.roles.empty() ? SweepRole::drift : problem.roles[variant]});
  }
  return members;
}

std::vector<std::filesystem::path> chosen_suites(
    const Selection& selection, const Config& config,
    const std::vector<std::filesystem::path>& default_suites) {
  if (!selection.suites.empty()) return selection.suites;
  return config.suites.empty() ? default_suites : config.suites;
}

Plan make_plan(const Selection& selection, Config config,
               const std::vector<std::filesystem::path>& default_suites) {
  return Planner(selection, std::move(config)).make(default_suites);
}

}  // namespace kg
