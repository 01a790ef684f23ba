#pragma once
#include <cfenv>

namespace kg {

// While it lives, this thread rounds to nearest and keeps subnormals. A program that is linked with
// -ffast-math starts without them, and a reference would then lose what a faulty kernel loses.
class StrictFloatingPoint {
 public:
  StrictFloatingPoint() {
    std::fegetenv(&before_);
    std::fesetenv(FE_DFL_ENV);
  }
  StrictFloatingPoint(const StrictFloatingPoint&) = delete;
  StrictFloatingPoint& operator=(const StrictFloatingPoint&) = delete;
  ~StrictFloatingPoint() { std::fesetenv(&before_); }

 private:
  std::fenv_t before_{};
};

}  // namespace kg
