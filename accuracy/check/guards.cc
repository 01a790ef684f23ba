#include "accuracy/check/guards.h"

#include <fmt/format.h>

namespace kg {
namespace {

constexpr const char* kNotRepeated = "a second call on the same inputs gave other results";

// A cache that looks at samples of its inputs takes this for `own`.
Inputs with_one_element_changed(Inputs own, const Inputs& other, const Signature& signature) {
  for (std::size_t i = 0; i < own.tensors.size(); ++i) {
    const Index size = own.tensors[i].size();
    if (size == 0 || signature.inputs[i].role == Operand::Role::index) continue;
    const auto element = static_cast<Index>(Random(size).uniform(0) * static_cast<double>(size));
    own.tensors[i].set(element, other.tensors[i][element]);
  }
  return own;
}

}  // namespace

Guards::Guards(const AnyVariant& variant, const Problem& problem, const TestVector& test_vector,
               const StageOptions& staging, const CheckOptions& options, FirstResult first)
    : variant_(variant),
      problem_(problem),
      test_vector_(test_vector),
      staging_(staging),
      options_(options),
      first_(first) {}

bool Guards::has_turn(std::string_view guard, Index one_in) const {
  return options_.stands_alone ||
         Random(options_.seed).fork(guard).fork(problem_.text()).between(0, 1, one_in) == 1;
}

// Past what a byte counts to where calls are cheap, and past a warm-up where they are not.
Index Guards::further_calls() const {
  constexpr double kMostCalls = 300, kFewestCalls = 16;
  constexpr double kOperationsPerElement = 30;
  if (options_.is_brief || !has_turn("many calls", 32)) return 0;
  const double cost =
      problem_.operations() +
      kOperationsPerElement * static_cast<double>(test_vector_.expected.front().values.size());
  const double affordable = (options_.stands_alone ? 1e8 : 1e7) / cost;
  if (affordable < 0.1) return 0;
  // Each is a round trip to an accelerator.
  if (!variant_.target.device().is_host()) return static_cast<Index>(kFewestCalls);
  return static_cast<Index>(std::clamp(affordable, kFewestCalls, kMostCalls));
}

std::vector<Failure> Guards::repeat_calls(Stage& stage) const {
  const auto unless_repeated = [&](FailureKind kind, std::string message) -> std::vector<Failure> {
    if (repeats(stage, test_vector_, first_)) return {};
    return {{.kind = kind, .message = std::move(message)}};
  };
  std::vector<Failure> failures;
  if (!options_.is_brief) {
    stage.run();
    failures = unless_repeated(FailureKind::nondeterministic, kNotRepeated);
  }
  if (failures.empty()) {
    stage.run(kOtherPoison);
    failures =
        unless_repeated(FailureKind::unwritten_output,
                        "the result depends on what the output, workspace or heap held before");
  }
  if (failures.empty() && !options_.is_brief) {
    stage.run_on_own_result();
    failures = unless_repeated(FailureKind::cached_result,
                               "it does not write an output that already holds most of the result");
  }
  const Index calls = further_calls();
  for (Index call = 0; call < calls && failures.empty(); ++call) {
    stage.run();
    failures = unless_repeated(
        FailureKind::nondeterministic,
        fmt::format("after {} calls that agreed, one gave other results", call + 4));
  }
  return failures.empty() ? stage.damage() : failures;
}

std::vector<Failure> Guards::call_after_other_data(const Inputs& other) const {
  Stage stage(variant_, problem_, test_vector_.inputs, staging_);
  stage.run_after(other);
  if (const auto failure = stale_state(stage, test_vector_, first_)) return {*failure};
  if (!has_turn("similar data", 4)) return {};
  stage.run_on(other);
  stage.run_after(
      with_one_element_changed(test_vector_.inputs, other, problem_.signature(variant_.numerics)));
  if (repeats(stage, test_vector_, first_)) return {};
  return {{.kind = FailureKind::cached_result,
           .message = "it gives the result of an earlier call whose inputs differ in one element"}};
}

// Thread counts may sum in different orders, so only repeats at one count must agree.
std::vector<Failure> Guards::faults_on_threads(Stage& stage, bool calls_twice) const {
  stage.run();
  const FirstResult first{stage.digest(), first_.was_right};
  std::vector<Failure> failures =
      first.digest == first_.digest ? stage.damage() : faults_after_run(stage, test_vector_);
  if (calls_twice) {
    stage.run();
    if (!repeats(stage, test_vector_, first))
      failures.push_back({.kind = FailureKind::nondeterministic, .message = kNotRepeated});
  }
  for (Failure& failure : failures) {
    failure.message += fmt::format(" (with {} threads)", stage.threads());
    if (failure.kind == FailureKind::race)
      failure.message +=
          "; if a lock or atomics order that, declare .needs = {.concurrent_tasks = true}";
  }
  return failures;
}

std::vector<Failure> Guards::vary_threads() const {
  // The longest axes are there for their indices, and a call on one takes long.
  if (options_.is_brief && problem_.signature(variant_.numerics).output.size() > kLongestAxis)
    return {};
  std::vector<Failure> failures;
  Index workspace_of_a_thread = 0;
  const auto try_on = [&](int threads, bool in_turn) {
    Stage stage(variant_, problem_, test_vector_.inputs,
                {.placement = staging_.placement,
                 .threads = threads,
                 .choice = staging_.choice,
                 .tasks_in_turn = in_turn});
    failures.append_range(faults_on_threads(stage, !in_turn && !options_.is_brief));
    workspace_of_a_thread = stage.workspace_bytes() / threads;
  };
  for (const int threads : options_.is_brief ? std::vector{7} : std::vector{1, 2, 3, 7}) {
    if (threads != staging_.threads) try_on(threads, false);
  }
  if (variant_.needs.concurrent_tasks) return failures;

  options_.remark(
      "its tasks ran one at a time: if they wait for each other, declare .needs = "
      "{.concurrent_tasks = true}");
  for (const int threads : {2, 3, 7, 67, 256}) {
    constexpr Index kSmallWorkspace = Index{1} << 20, kLargestWorkspace = Index{1} << 30;
    const Index workspace = workspace_of_a_thread * threads;
    const Index one_in = workspace <= kSmallWorkspace ? 3 : 48;
    if (workspace <= kLargestWorkspace &&
        has_turn(std::to_string(threads), options_.is_brief ? 2 * one_in : one_in))
      try_on(threads, true);
  }
  options_.remark("");
  return failures;
}

}  // namespace kg
