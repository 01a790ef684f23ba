#include "driver/check/hint.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

namespace kg {
namespace {

constexpr std::size_t kProblemsTried = 12;

struct Declaration {
  std::string meaning, field;
  std::function<void(Arithmetic&)> apply;
};

template <class T>
Declaration declare(std::string meaning, std::string field, T Arithmetic::* member, T value) {
  return {std::move(meaning), std::move(field),
          [=](Arithmetic& arithmetic) { arithmetic.*member = value; }};
}

// Narrowest first, so that the hint excuses no more than it has to.
std::vector<Declaration> declarations(bool quantized) {
  using A = Arithmetic;
  const Declaration unordered =
      declare("results that vary between calls", "deterministic = false", &A::deterministic, false);
  if (quantized) {
    return {unordered,
            declare("another rounding rule", "rounding = kg::Rounding::nearest", &A::rounding,
                    Rounding::nearest),
            declare("an fp32 epilogue", "f32_epilogue = true", &A::f32_epilogue, true),
            declare("one scale for all channels", "per_tensor_scale = true", &A::per_tensor_scale,
                    true),
            declare("ignored zero points", "symmetric = true", &A::symmetric, true),
            declare("products that saturate in 16 bits", "weight_bits = 7", &A::weight_bits, 7)};
  }
  std::vector all{unordered,
                  declare("flushed subnormals", "flush_to_zero = true", &A::flush_to_zero, true),
                  declare("NaN or Inf inputs being mishandled", "non_finite_unspecified = true",
                          &A::non_finite_unspecified, true),
                  declare("a truncating accumulator", "truncating = true", &A::truncating, true),
                  declare("Winograd F(2x2, 3x3)", "winograd = 2", &A::winograd, 2),
                  declare("Winograd F(4x4, 3x3)", "winograd = 4", &A::winograd, 4)};
  for (const double error : {1e-6, 1e-5, 1e-4, 1e-3}) {
    all.push_back(declare("an approximate exp or rsqrt", fmt::format("function_error = {}", error),
                          &A::function_error, error));
  }
  all.insert(all.end(),
             {declare("TF32 operands", "operands = kg::tf32", &A::operands, tf32),
              declare("fp16 intermediates", "intermediates = kg::f16", &A::intermediates, f16),
              declare("an fp16 accumulator", "accumulator = kg::f16", &A::accumulator, f16),
              declare("bf16 operands", "operands = kg::bf16", &A::operands, bf16),
              declare("a bf16 accumulator", "accumulator = kg::bf16", &A::accumulator, bf16)});
  return all;
}

// Spread over the sweep, since its first problems are all alike.
std::vector<const Member*> failing_members(const Case& test_case, const Record& record) {
  std::vector<const Member*> failing;
  for (const Member& member : test_case.members) {
    const auto is_here = [&](const Failure& failure) {
      return !failure.known && failure.problem == member.text;
    };
    if (std::ranges::any_of(record.accuracy.failures, is_here)) failing.push_back(&member);
  }
  if (failing.size() <= kProblemsTried) return failing;
  std::vector<const Member*> spread;
  spread.reserve(kProblemsTried + 1);
  for (std::size_t i = 0; i < kProblemsTried; ++i)
    spread.push_back(failing[i * failing.size() / kProblemsTried]);
  spread.push_back(*std::ranges::max_element(failing, {}, &Member::operations));
  return spread;
}

// Each try is a whole check, which is too dear on a large problem.
bool can_try(const std::vector<const Member*>& members) {
  return !members.empty() && std::ranges::none_of(members, [](const Member* member) {
    return member->operations > 2e9 || member->memory > 5e8;
  });
}

// Whether the failing problems pass once `declare` has changed their requests.
bool passes_with(WorkerPool& workers, const Case& test_case, const Record& record,
                 const std::function<void(Request&)>& declare) {
  return std::ranges::all_of(failing_members(test_case, record), [&](const Member* member) {
    Request request = workers.request(Verb::check, test_case, *member);
    request.only_choice |= record.peer && !test_case.is_pooled();
    request.choice = record.timing.choice;
    declare(request);
    return workers.run(test_case.suite, request, *member).front().failures.empty();
  });
}

bool all_failures_are(const Record& record, std::initializer_list<FailureKind> kinds) {
  return std::ranges::all_of(record.accuracy.failures, [&](const Failure& failure) {
    return failure.known || std::ranges::count(kinds, failure.kind) != 0;
  });
}

// A kernel's own error handling may throw or exit when it finds itself inside a graph's capture.
bool needs_synchronous_calls(WorkerPool& workers, const Case& test_case, const Record& record) {
  if (test_case.variant.on_host || record.needs.value_or(Needs()).synchronous) return false;
  if (std::ranges::count(record.accuracy.failures, FailureKind::wrong_stream, &Failure::kind) != 0)
    return true;
  return all_failures_are(record, {FailureKind::exception, FailureKind::crash}) &&
         can_try(failing_members(test_case, record)) &&
         passes_with(workers, test_case, record,
                     [](Request& request) { request.synchronous = true; });
}

}  // namespace

std::string declaration_hint(WorkerPool& workers, const Case& test_case, const Record& record) {
  if (needs_synchronous_calls(workers, test_case, record)) {
    return "It uses another stream, waits or allocates, which a graph cannot hold. If that is "
           "intended, declare .needs = {.synchronous = true}";
  }
  const bool only_numerical = all_failures_are(
      record, {FailureKind::wrong_value, FailureKind::non_finite, FailureKind::nondeterministic});
  if (!only_numerical || !can_try(failing_members(test_case, record))) return "";

  const auto passes = [&](const Arithmetic& arithmetic) {
    return passes_with(workers, test_case, record,
                       [&](Request& request) { request.arithmetic = arithmetic; });
  };
  if (passes(record.arithmetic)) return "";  // It failed only while timed, or only sometimes.
  for (const Declaration& declaration : declarations(record.precision == "int8")) {
    Arithmetic arithmetic = record.arithmetic;
    declaration.apply(arithmetic);
    if (!loosened(record.arithmetic, arithmetic).empty() && passes(arithmetic)) {
      return fmt::format(
          "These errors match {}. If that is intended, declare .arithmetic = {{.{}}}",
          declaration.meaning, declaration.field);
    }
  }
  return "";
}

}  // namespace kg
