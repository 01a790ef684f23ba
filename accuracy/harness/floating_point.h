#pragma once
#include <cfenv>
#include <cstdint>

namespace kg {

// This thread's.
inline std::fenv_t fp_environment() {
  std::fenv_t environment{};
  std::fegetenv(&environment);
  return environment;
}

// Rounding, flush-to-zero and trap settings, without the sticky status flags.
inline std::uint64_t fp_controls(const std::fenv_t& environment) {
#ifdef __x86_64__
  constexpr unsigned kStatusFlags = 0x3f;
  return (std::uint64_t{environment.__control_word} << 32U) | (environment.__mxcsr & ~kStatusFlags);
#else
  return environment.__fpcr;
#endif
}

// While it lives, this thread rounds to nearest and keeps subnormals. A program that is linked with
// -ffast-math starts without them, and a reference would then lose what a faulty kernel loses.
class StrictFloatingPoint {
 public:
  StrictFloatingPoint() { std::fesetenv(FE_DFL_ENV); }
  StrictFloatingPoint(const StrictFloatingPoint&) = delete;
  StrictFloatingPoint& operator=(const StrictFloatingPoint&) = delete;
  ~StrictFloatingPoint() { std::fesetenv(&before_); }

 private:
  std::fenv_t before_ = fp_environment();
};

}  // namespace kg
