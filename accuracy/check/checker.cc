#include "accuracy/check/checker.h"

#include <fmt/format.h>

#include <algorithm>
#include <list>
#include <map>

#include "accuracy/check/guards.h"
#include "accuracy/check/judge.h"
#include "kernels/core/user_inputs.h"

namespace kg {
namespace {

// With this many samples, growth of 1.25 times stands clear of chance.
constexpr Index kDriftSamples = 4096;
// A 16-bit output shows its accumulator only by misrounding, in about one element of a thousand.
constexpr Index kMisroundingSamples = Index{1} << 19;
constexpr int kMostDriftRounds = 256;
// About a second of a reference's time, which is all that one probe's further rounds may take.
constexpr double kDriftOperations = 4e9;
// Drawing and judging an element costs about as much as this many operations of a product.
constexpr double kOperationsPerElement = 200;

constexpr Index kMostWholeBriefOutputs = Index{1} << 19;

constexpr std::array kPlacements{Placement::at_end, Placement::at_start, Placement::offset};

// Of one variant's outputs on one test vector, by their digests. Candidates often give the same
// bits.
using Judgements = std::map<std::uint64_t, OutputsJudgement>;

// One variant, with one choice and one thread count.
class CaseCheck {
 public:
  CaseCheck(const Problem& problem, const AnyVariant& variant, const CheckOptions& options,
            int choice, int threads)
      : problem_(problem),
        variant_(variant),
        options_(options),
        staging_{.threads = threads, .choice = choice} {}

  const Numerics& numerics() const { return variant_.numerics; }
  const Checked& result() const { return result_; }
  int choice() const { return staging_.choice; }
  // 1 if the kernel does not ask. Known after the first test vector.
  int threads() const { return used_threads_ ? staging_.threads : 1; }

  // The guards run if `other` is given, as the data of an earlier call.
  void run(const TestVector& test_vector, Placement placement, const Inputs* other,
           Judgements& judgements) {
    test_vector_ = &test_vector;
    staging_.placement = placement;
    const auto thrown = failure_from([&] {
      // Planning lets a problem through if `rejects` throws on it, so that this reports it.
      if (other != nullptr) variant_.declines(problem_);
      std::optional<Stage> stage(std::in_place, variant_, problem_, test_vector.inputs, staging_);
      const FirstResult first = run_probe(*stage, judgements);
      if (other == nullptr) return;
      const Guards guards(variant_, problem_, test_vector, staging_, options_, first);
      inspect_first_stage(*stage, guards);
      stage.reset();
      if (!options_.is_brief && !has(FailureKind::nondeterministic))
        report_all(guards.call_after_other_data(*other));
      // A peer picks other code for other thread counts, so it is checked only as it is timed.
      if (used_threads_ && !variant_.peer) report_all(guards.vary_threads());
    });
    if (thrown) report(*thrown);
  }

 private:
  FirstResult run_probe(Stage& stage, Judgements& judgements) {
    stage.run();
    used_threads_ |= stage.used_threads();
    const std::uint64_t digest = stage.digest();
    if (!judgements.contains(digest)) judgements[digest] = judge_outputs(stage, *test_vector_);
    const OutputsJudgement& judgement = judgements[digest];
    if (test_vector_->probe.drift) {
      for (ErrorStats figures : judgement.figures) {
        figures.candidate = choice();
        figures.threads = threads();
        pool_by_probe(result_.figures, figures);
      }
      result_.outputs = hash(to_hex(digest), result_.outputs);
    }
    report_all(judgement.failures);
    report_all(stage.damage());
    return {digest, judgement.failures.empty()};
  }

  void inspect_first_stage(Stage& stage, const Guards& guards) {
    result_.choices = stage.candidates();
    if (options_.measures_gain)
      result_.gain_correlation = gain_correlation(stage.output(), test_vector_->expected.front());
    report_all(guards.repeat_calls(stage));
    if (std::string misuse = stage.stream_misuse(); !misuse.empty())
      report({.kind = FailureKind::wrong_stream, .message = std::move(misuse)});
  }

  bool has(FailureKind kind) const {
    return std::ranges::any_of(result_.failures, [&](const Failure& failure) {
      return failure.kind == kind && failure.probe == test_vector_->probe.name;
    });
  }
  void report(Failure failure) {
    failure.probe = test_vector_->probe.name;
    failure.candidate = choice();
    if (!has(failure.kind)) result_.failures.push_back(std::move(failure));
  }
  void report_all(const std::vector<Failure>& failures) {
    for (const Failure& failure : failures) report(failure);
  }

  const Problem& problem_;
  const AnyVariant& variant_;
  const CheckOptions& options_;
  StageOptions staging_;
  Checked result_;
  bool used_threads_ = false;

  const TestVector* test_vector_ = nullptr;  // The current one.
};

// One variant, in each setting that its Candidate asks for. The first test vector shows which there
// are.
class VariantCheck {
 public:
  VariantCheck(const Problem& problem, const Candidate& candidate, const CheckOptions& options)
      : problem_(problem), candidate_(candidate), options_(options) {
    settings_.emplace_back(problem, *candidate.variant, options,
                           candidate.every_choice ? 0 : candidate.choice, options.threads);
  }

  const Numerics& numerics() const { return candidate_.variant->numerics; }

  void run(const TestVector& test_vector, Placement placement, const Inputs* other,
           const std::function<void(int choice)>& announce) {
    is_judged_ |= !test_vector.vacuous;
    Judgements judgements;
    for (CaseCheck& setting : settings_) {
      announce(setting.choice());
      setting.run(test_vector, placement, other, judgements);
      if (other != nullptr && candidate_.every_choice) add_settings_shown_by(setting);
    }
  }

  Checked result() const {
    const Checked& first = settings_.front().result();
    Checked all{.choices = first.choices, .gain_correlation = first.gain_correlation};
    if (!is_judged_)
      all.failures.push_back(
          {.kind = FailureKind::unchecked,
           .message = "on every probe the limit is so wide that an output of zeros would pass"});
    for (const CaseCheck& setting : settings_) {
      const Checked& own = setting.result();
      all.figures.insert(all.figures.end(), own.figures.begin(), own.figures.end());
      all.failures.insert(all.failures.end(), own.failures.begin(), own.failures.end());
      const bool is_first = &setting == &settings_.front();
      all.outputs = is_first ? own.outputs : hash(to_hex(own.outputs), all.outputs);
    }
    return all;
  }

 private:
  void add_settings_shown_by(const CaseCheck& setting) {
    const AnyVariant& variant = *candidate_.variant;
    if (setting.threads() != 1 && !variant.peer)
      settings_.emplace_back(problem_, variant, options_, setting.choice(), 1);
    // A kernel may offer more on one thread than on several.
    for (; choices_ < setting.result().choices; ++choices_)
      settings_.emplace_back(problem_, variant, options_, choices_, options_.threads);
  }

  const Problem& problem_;
  Candidate candidate_;
  const CheckOptions& options_;
  bool is_judged_ = false;
  int choices_ = 1;
  std::list<CaseCheck> settings_;  // A list, since it grows while `run` goes through it.
};

int rounds_of(const Problem& problem, const TestVector& test_vector, bool counts_misrounding,
              const CheckOptions& options) {
  if (options.is_brief) return std::min(test_vector.probe.rounds, 2);
  if (!test_vector.probe.drift || !options.stands_alone ||
      test_vector.probe.name == kUserInputsProbe) {
    return test_vector.probe.rounds;
  }
  const Expectation& expected = test_vector.expected.front();
  const Index samples = std::ssize(expected.values) / expected.outputs_per_sample;
  const auto elements =
      static_cast<double>(test_vector.inputs.tensors.front().size() + std::ssize(expected.values));
  const auto affordable = static_cast<Index>(
      kDriftOperations / (problem.operations() + kOperationsPerElement * elements));
  const Index rare = counts_misrounding ? kMisroundingSamples / std::ssize(expected.values) : 0;
  const Index wanted = std::min({std::max((kDriftSamples + samples - 1) / samples, rare),
                                 affordable, Index{kMostDriftRounds}});
  return std::max(test_vector.probe.rounds, static_cast<int>(wanted));
}

}  // namespace

void each_test_vector(const Op& op, const Problem& problem, const Numerics& numerics,
                      const CheckOptions& options, const Announce& announce,
                      const std::function<void(const TestVector&, Placement)>& visit) {
  std::size_t index = 0;
  for (Probe& probe : problem.probes(numerics)) {
    if (options.is_brief && index > 0 && !probe.brief) continue;
    probe.sampled =
        options.is_brief && problem.signature(numerics).output.size() > kMostWholeBriefOutputs;
    for (int round = 0, rounds = 1; round < rounds; ++round) {
      if (announce) announce(-1, probe.name, 0);
      const TestVector test_vector =
          make_test_vector(op, problem, numerics, probe, round, options.seed);
      rounds = rounds_of(problem, test_vector, index == 0 && traits(numerics.output).bytes == 2,
                         options);
      visit(test_vector, kPlacements[(index + round) % kPlacements.size()]);
    }
    ++index;
  }
}

std::vector<Checked> check(const Problem& problem, std::span<const Candidate> candidates,
                           const CheckOptions& options, const Announce& announce) {
  std::vector<VariantCheck> cases;
  cases.reserve(candidates.size());
  std::vector<Numerics> groups;
  for (const Candidate& candidate : candidates) {
    const Numerics& numerics = cases.emplace_back(problem, candidate, options).numerics();
    if (std::ranges::find(groups, numerics) == groups.end()) groups.push_back(numerics);
  }
  for (const Numerics& numerics : groups) {
    // Only the first test vector gets the guards.
    auto other =
        std::make_unique<Inputs>(options.is_brief ? Inputs() : other_inputs(problem, numerics));
    each_test_vector(*candidates.front().variant->op, problem, numerics, options, announce,
                     [&](const TestVector& test_vector, Placement placement) {
                       for (int i = 0; i < std::ssize(cases); ++i) {
                         if (cases[i].numerics() != numerics) continue;
                         cases[i].run(test_vector, placement, other.get(), [&](int choice) {
                           if (announce) announce(i, test_vector.probe.name, choice);
                         });
                       }
                       other.reset();
                     });
  }
  std::vector<Checked> results;
  results.reserve(cases.size());
  for (const VariantCheck& variant : cases) results.push_back(variant.result());
  return results;
}

std::optional<Failure> failure_from(const std::function<void()>& work) {
  try {
    work();
    return std::nullopt;
  } catch (const DeviceLost&) {
    throw;
  } catch (const std::bad_alloc&) {
    return Failure{.kind = FailureKind::out_of_memory, .message = "ran out of memory"};
  } catch (const std::exception& error) {
    return Failure{.kind = FailureKind::exception,
                   .message = fmt::format("threw: {}", error.what())};
  } catch (...) {
    return Failure{.kind = FailureKind::exception, .message = "threw an unknown exception"};
  }
}

}  // namespace kg
