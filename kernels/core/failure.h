// One way in which a kernel was found wrong.
#pragma once
#include <array>
#include <cstdint>
#include <string>

#include <kernelgate/names.h>

namespace kg {

enum class FailureKind : std::uint8_t {
  wrong_value,
  non_finite,
  unwritten_output,
  out_of_bounds,
  input_modified,
  nondeterministic,
  stale_state,
  cached_result,
  race,
  fp_state,
  wrong_stream,
  sanitizer,
  unchecked,
  exception,
  crash,
  timeout,
  out_of_memory,
  unavailable,  // No fault of the kernel, so it becomes a record's status and is never stored.
};
constexpr auto names_of(FailureKind) {
  return std::array{
      "wrong_value",      "non_finite",    "unwritten_output", "out_of_bounds", "input_modified",
      "nondeterministic", "stale_state",   "cached_result",    "race",          "fp_state",
      "wrong_stream",     "sanitizer",     "unchecked",        "exception",     "crash",
      "timeout",          "out_of_memory", "unavailable"};
}

// Each of these takes seconds to find.
constexpr bool is_costly(FailureKind kind) {
  return kind == FailureKind::timeout || kind == FailureKind::out_of_memory ||
         kind == FailureKind::unavailable;
}

// These take the worker down.
constexpr bool is_fatal(FailureKind kind) { return kind == FailureKind::crash || is_costly(kind); }

// An exception too can leave a library or a GPU context broken for whatever runs next.
constexpr bool ends_worker(FailureKind kind) {
  return kind == FailureKind::exception || is_fatal(kind);
}

struct Failure {
  FailureKind kind = FailureKind::wrong_value;
  std::string probe = {};
  std::string message = {};
  std::string problem = {};
  std::string replay = {};  // A command that shows it again.
  bool known = false;       // Excused by the configuration.
  int candidate = 0;        // Of autotuning.

  std::string text() const;
  bool operator==(const Failure&) const = default;
};

}  // namespace kg
