#include "accuracy/check/checker.h"

#include <fmt/format.h>

#include <algorithm>
#include <list>
#include <map>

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

constexpr std::array kPlacements{Placement::at_end, Placement::at_start, Placement::offset};

// Of one variant's outputs on one test vector, by their digests. Candidates often give the same
// bits.
using Judgements = std::map<std::uint64_t, OutputsJudgement>;

// One variant, with one choice and one thread count.
class CaseCheck {
 public:
  CaseCheck(const Problem& problem, const AnyVariant& variant, int choice, int threads)
      : problem_(problem), variant_(variant), options_{.threads = threads, .choice = choice} {}

  const Numerics& numerics() const { return variant_.numerics; }
  const Checked& result() const { return result_; }
  int choice() const { return options_.choice; }
  // 1 if the kernel does not ask. Known after the first test vector.
  int threads() const { return used_threads_ ? options_.threads : 1; }

  // The guards run if `other` is given, as the data of an earlier call.
  void run(const TestVector& test_vector, Placement placement, const Inputs* other,
           Judgements& judgements) {
    const bool with_guards = other != nullptr;
    test_vector_ = &test_vector;
    options_.placement = placement;
    if (test_vector.vacuous) {
      report({.kind = FailureKind::unchecked,
              .message = "the limit is so wide that an output of zeros would pass"});
    }
    const auto thrown = failure_from([&] {
      // Planning lets a problem through if `rejects` throws on it, so that this reports it.
      if (with_guards) variant_.declines(problem_);
      run_probe(with_guards, judgements);
      if (with_guards) guard_against_stale_state(*other);
      // A peer picks other code for other thread counts, so it is checked only as it is timed.
      if (with_guards && used_threads_ && !variant_.peer) guard_against_races();
    });
    if (thrown) report(*thrown);
  }

 private:
  void run_probe(bool with_guards, Judgements& judgements) {
    Stage stage(variant_, problem_, test_vector_->inputs, options_);
    stage.run();
    if (with_guards) {
      used_threads_ = stage.used_threads();
      result_.choices = stage.candidates();
    }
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
    first_ = {digest, judgement.failures.empty()};
    report_all(judgement.failures);
    report_all(stage.damage());
    if (with_guards) {
      guard_repeats(stage);
      if (std::string misuse = stage.stream_misuse(); !misuse.empty())
        report({.kind = FailureKind::wrong_stream, .message = std::move(misuse)});
    }
  }

  void guard_repeats(Stage& stage) {
    stage.run();
    if (!repeats(stage, *test_vector_, first_)) {
      return report({.kind = FailureKind::nondeterministic,
                     .message = "a second call on the same inputs gave other results"});
    }
    stage.run(kOtherPoison);
    if (!repeats(stage, *test_vector_, first_)) {
      return report(
          {.kind = FailureKind::unwritten_output,
           .message = "the result depends on what the output, workspace or heap held before"});
    }
    report_all(stage.damage());
  }

  void guard_against_stale_state(const Inputs& other) {
    if (has(FailureKind::nondeterministic)) return;
    Stage stage(variant_, problem_, test_vector_->inputs, options_);
    stage.run_after(other);
    if (const auto failure = stale_state(stage, *test_vector_, first_)) report(*failure);
  }

  // Thread counts may sum in different orders, so only repeats at one count must agree.
  void guard_against_races() {
    for (const int threads : {1, 2, 3, 7}) {
      if (threads == options_.threads) continue;
      Stage stage(variant_, problem_, test_vector_->inputs,
                  {options_.placement, threads, options_.choice});
      stage.run();
      const FirstResult first{stage.digest(), first_.was_right};
      std::vector<Failure> failures =
          first.digest == first_.digest ? stage.damage() : faults_after_run(stage, *test_vector_);
      stage.run();
      if (!repeats(stage, *test_vector_, first)) {
        failures.push_back({.kind = FailureKind::nondeterministic,
                            .message = "a second call on the same inputs gave other results"});
      }
      for (Failure& failure : failures)
        failure.message += fmt::format(" (with {} threads)", threads);
      report_all(failures);
    }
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
  StageOptions options_;
  Checked result_;
  bool used_threads_ = false;

  // The current one, and what its first call gave.
  const TestVector* test_vector_ = nullptr;
  FirstResult first_;
};

// One variant, in each setting that its Candidate asks for. The first test vector shows which there
// are.
class VariantCheck {
 public:
  VariantCheck(const Problem& problem, const Candidate& candidate, int threads)
      : problem_(problem), candidate_(candidate), threads_(threads) {
    settings_.emplace_back(problem, *candidate.variant,
                           candidate.every_choice ? 0 : candidate.choice, threads);
  }

  const Numerics& numerics() const { return candidate_.variant->numerics; }

  void run(const TestVector& test_vector, Placement placement, const Inputs* other,
           const std::function<void(int choice)>& announce) {
    Judgements judgements;
    for (CaseCheck& setting : settings_) {
      announce(setting.choice());
      setting.run(test_vector, placement, other, judgements);
      if (other != nullptr && candidate_.every_choice) add_settings_shown_by(setting);
    }
  }

  Checked result() const {
    Checked all{.choices = settings_.front().result().choices};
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
      settings_.emplace_back(problem_, variant, setting.choice(), 1);
    // A kernel may offer more on one thread than on several.
    for (; choices_ < setting.result().choices; ++choices_)
      settings_.emplace_back(problem_, variant, choices_, threads_);
  }

  const Problem& problem_;
  Candidate candidate_;
  int threads_;
  int choices_ = 1;
  std::list<CaseCheck> settings_;  // A list, since it grows while `run` goes through it.
};

int rounds_of(const Problem& problem, const TestVector& test_vector, bool counts_misrounding,
              const CheckOptions& options) {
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
  for (const Probe& probe : problem.probes(numerics)) {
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
    const Numerics& numerics = cases.emplace_back(problem, candidate, options.threads).numerics();
    if (std::ranges::find(groups, numerics) == groups.end()) groups.push_back(numerics);
  }
  for (const Numerics& numerics : groups) {
    // Only the first test vector gets the guards.
    auto other = std::make_unique<Inputs>(other_inputs(problem, numerics));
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
