#include "driver/check/hint.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/progress.h"
#include "driver/check/declarations.h"
#include "driver/check/known_failures.h"

namespace kg {
namespace {

using SearchClock = std::chrono::steady_clock;

constexpr std::chrono::seconds kLongestSearch{45};
constexpr std::size_t kFailingMembersTried = 8;

// Spread over the sweep, since its first problems are all alike. Each try is a whole check, which
// is too dear on a large problem.
std::vector<Member> failing_members(const Case& test_case, const Record& record) {
  std::set<std::string_view> problems;
  for (const Failure& failure : record.accuracy.failures) {
    if (!failure.known) problems.insert(failure.problem);
  }
  std::vector<Member> failing;
  std::ranges::copy_if(test_case.members, std::back_inserter(failing), [&](const Member& member) {
    return problems.contains(member.text) && member.operations <= 2e9 && member.memory <= 5e8;
  });
  if (failing.size() <= kFailingMembersTried) return failing;
  std::vector<Member> spread;
  spread.reserve(kFailingMembersTried);
  for (std::size_t i = 0; i < kFailingMembersTried; ++i)
    spread.push_back(failing[i * failing.size() / kFailingMembersTried]);
  return spread;
}

bool all_failures_are(const Record& record, std::initializer_list<FailureKind> kinds) {
  return std::ranges::all_of(record.accuracy.failures, [&](const Failure& failure) {
    return failure.known || std::ranges::count(kinds, failure.kind) != 0;
  });
}

class DeclarationSearch {
 public:
  DeclarationSearch(const Plan& plan, WorkerPool& workers, const Case& test_case,
                    const Record& record, SearchClock::time_point deadline, bool show_progress)
      : plan_(plan),
        workers_(workers),
        case_(test_case),
        record_(record),
        deadline_(deadline),
        show_progress_(show_progress),
        failing_(failing_members(test_case, record)),
        declarations_(declarations_for(test_case.variant.numerics)) {}

  // A kernel's own error handling may throw or exit when it finds itself inside a graph's capture.
  bool needs_synchronous_calls() {
    if (case_.variant.on_host || record_.needs.value_or(Needs()).synchronous) return false;
    if (std::ranges::contains(record_.accuracy.failures, FailureKind::wrong_stream, &Failure::kind))
      return true;
    if (failing_.empty() ||
        !all_failures_are(record_, {FailureKind::exception, FailureKind::crash}))
      return false;
    return std::ranges::all_of(failing_, [&](const Member& member) {
      Request request = request_on(member, false);
      request.synchronous = true;
      return workers_.run(case_.suite, request, member).front().failures.empty();
    });
  }

  std::string arithmetic_hint() {
    const bool only_numerical = all_failures_are(
        record_,
        {FailureKind::wrong_value, FailureKind::non_finite, FailureKind::nondeterministic});
    if (!only_numerical || failing_.empty()) return "";
    std::vector<const Declaration*> chosen;
    if (!complete(chosen))
      return is_out_of_time()
                 ? "The search for a declaration that would explain this ran out of time."
                 : "";
    if (chosen.empty()) return "";  // It failed only while timed, or only sometimes.
    if (chosen.size() == 2 && !first_failure({chosen.back()})) chosen.erase(chosen.begin());
    const std::string meanings =
        chosen.front()->meaning + (chosen.size() == 2 ? ", and " + chosen.back()->meaning : "");
    return fmt::format(
        "These errors match {}, and every edge shape then passes. If the kernel is meant to work "
        "so, declare .arithmetic = {{{}}}",
        meanings, changed_fields(record_.arithmetic, arithmetic_with(chosen)));
  }

 private:
  using Chosen = std::vector<const Declaration*>;

  // A problem that fails, and the probes on which it does.
  struct Obstacle {
    Member member;
    bool is_of_sweep = false;
    std::set<std::string> probes;
  };

  bool is_out_of_time() const { return SearchClock::now() > deadline_; }

  Arithmetic arithmetic_with(const Chosen& chosen) const {
    Arithmetic arithmetic = record_.arithmetic;
    for (const Declaration* declaration : chosen) declaration->apply(arithmetic);
    return arithmetic;
  }

  Request request_on(const Member& member, bool is_of_sweep) const {
    Request request = workers_.request(Verb::check, case_, member);
    request.stands_alone = false;  // Further draws are for drift.
    if (is_of_sweep) {
      request.tensors.clear();
    } else {
      request.only_choice |= record_.peer && !case_.is_pooled();
      request.choice = record_.timing.choice;
    }
    return request;
  }

  // Without the failures that the config excuses.
  VariantResult check_with(const Chosen& chosen, const Member& member, bool is_of_sweep) {
    if (show_progress_ && !has_spoken_ && SearchClock::now() > start_ + std::chrono::seconds(2)) {
      has_spoken_ = true;
      fmt::print(stderr, "looking for a declaration that explains {}, for {} s at most\n",
                 record_.variant_id(),
                 std::chrono::ceil<std::chrono::seconds>(deadline_ - start_).count());
    }
    Request request = request_on(member, is_of_sweep);
    request.arithmetic = arithmetic_with(chosen);
    VariantResult result = workers_.run(case_.suite, request, member).front();
    std::erase_if(result.failures, [&](Failure failure) {
      failure.problem = member.text;
      return excuse_for(plan_.config, record_, failure) != nullptr;
    });
    return result;
  }

  static std::set<std::string> failing_probes(const VariantResult& result) {
    std::set<std::string> probes;
    for (const Failure& failure : result.failures)
      probes.insert(fmt::format("{} {}", failure.probe, name_of(failure.kind)));
    return probes;
  }

  const std::vector<Member>& sweep() {
    if (case_.is_pooled()) return case_.members;
    if (!sweep_) {
      const auto answer = workers_.ask(
          case_.suite, workers_.request(Verb::edges, case_, failing_.front()), failing_.front());
      const auto* reply = std::get_if<Reply>(&answer);
      sweep_ = reply != nullptr ? sweep_members(reply->problems, 0) : std::vector<Member>();
    }
    return *sweep_;
  }

  static bool widens(const Declaration* declaration) {
    return declaration->kind != Declaration::Kind::behaviour;
  }

  // A way of computing shows on many shapes. What shows on a few only is a fault.
  bool fails_widely() {
    constexpr std::size_t kFewestShapes = 5;
    static_assert(kFewestShapes <= kFailingMembersTried);
    if (case_.is_pooled()) return failing_.size() >= kFewestShapes;
    for (; swept_ < sweep().size() && failing_in_sweep_ < kFewestShapes && !is_out_of_time();
         ++swept_)
      failing_in_sweep_ += check_with({}, sweep()[swept_], true).failures.empty() ? 0 : 1;
    return failing_in_sweep_ >= kFewestShapes;
  }

  // Narrowed operands predict that the errors vanish on inputs that are narrow already.
  bool is_right_on_short_inputs() {
    return std::ranges::all_of(failing_, [&](const Member& member) {
      Request request = request_on(member, false);
      request.has_short_inputs = true;
      return workers_.run(case_.suite, request, member).front().failures.empty();
    });
  }

  // Nothing if all pass. Where the time ran out, or the errors do not look as the declarations
  // predict, an obstacle with no probes, which nothing can remove.
  std::optional<Obstacle> first_failure(const Chosen& chosen) {
    std::vector<VariantResult> results;
    for (const Member& member : failing_) {
      if (is_out_of_time()) return Obstacle();
      const VariantResult& result = results.emplace_back(check_with(chosen, member, false));
      if (!result.failures.empty()) return Obstacle{member, false, failing_probes(result)};
    }
    if (chosen.empty()) return std::nullopt;
    if (!std::ranges::all_of(chosen, [&](const Declaration* declaration) {
          return explains(*declaration, results);
        }))
      return Obstacle();
    if (arithmetic_with(chosen).operands != record_.arithmetic.operands &&
        !is_right_on_short_inputs())
      return Obstacle();
    if (sweep().empty() || (std::ranges::any_of(chosen, widens) && !fails_widely()))
      return Obstacle();
    // What stopped an earlier try will most likely stop this one.
    std::vector<Member> members = hard_;
    members.append_range(sweep());
    Progress progress("trying " + changed_fields(record_.arithmetic, arithmetic_with(chosen)),
                      members.size(), show_progress_);
    for (const Member& member : members) {
      if (is_out_of_time()) return Obstacle();
      const VariantResult result = check_with(chosen, member, true);
      progress.advance(member.text);
      if (result.failures.empty()) continue;
      if (!std::ranges::contains(hard_, member.text, &Member::text)) hard_.push_back(member);
      return Obstacle{member, true, failing_probes(result)};
    }
    return std::nullopt;
  }

  // Two that both widen the limit would excuse more than either predicts.
  bool may_add(const Chosen& chosen, const Declaration& declaration) const {
    // The limit for quantized activations is their real noise, so what exceeds it is a fault.
    const bool is_widened =
        std::ranges::any_of(chosen, widens) || record_.arithmetic.activations.bits != 0;
    if (widens(&declaration) && is_widened) return false;
    const Arithmetic before = arithmetic_with(chosen);
    Arithmetic after = before;
    declaration.apply(after);
    return !loosened(before, after).empty() && loosened(after, before).empty();
  }

  // Adds to `chosen`, up to two in all, until nothing fails. Leaves it as it was if that cannot be
  // done.
  bool complete(Chosen& chosen) {
    const std::optional<Obstacle> obstacle = first_failure(chosen);
    if (!obstacle) return true;
    if (chosen.size() == 2 || obstacle->probes.empty()) return false;
    for (const Declaration& declaration : declarations_) {
      if (is_out_of_time()) return false;
      if (!may_add(chosen, declaration)) continue;
      chosen.push_back(&declaration);
      const std::set<std::string> left =
          failing_probes(check_with(chosen, obstacle->member, obstacle->is_of_sweep));
      const bool helps =
          left.size() < obstacle->probes.size() && (left.empty() || chosen.size() == 1);
      if (helps && complete(chosen)) return true;
      chosen.pop_back();
    }
    return false;
  }

  const Plan& plan_;
  WorkerPool& workers_;
  const Case& case_;
  const Record& record_;
  SearchClock::time_point start_ = SearchClock::now(), deadline_;
  bool show_progress_, has_spoken_ = false;
  std::vector<Member> failing_, hard_;
  std::optional<std::vector<Member>> sweep_;
  std::size_t swept_ = 0, failing_in_sweep_ = 0;  // With nothing declared.
  std::vector<Declaration> declarations_;
};

}  // namespace

std::string HintFinder::hint_for(const Case& test_case, const Record& record) {
  const auto start = SearchClock::now();
  DeclarationSearch search(plan_, workers_, test_case, record,
                           start + std::min<SearchClock::duration>(time_left_, kLongestSearch),
                           show_progress_);
  if (search.needs_synchronous_calls()) {
    return "It uses another stream, waits or allocates, which a graph cannot hold. If that is "
           "intended, declare .needs = {.synchronous = true}";
  }
  std::string hint = search.arithmetic_hint();
  time_left_ -= SearchClock::now() - start;
  return hint;
}

}  // namespace kg
