// Makes every built-in variant really slower: after each call it spins for a share of that call's
// time. The percentage follows the last '-' in the program's name, so that each copy is a build of
// its own. At 0 it still reads the clock, so that only the spinning differs.
#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <cstring>

#include <kernelgate/registry.h>

namespace kg {
namespace {

std::function<void()> slowed(std::function<void()> call, double share) {
  using Clock = std::chrono::steady_clock;
  // A debt, since a clock reading takes longer than 2% of a short call.
  return [call = std::move(call), share, debt = std::chrono::duration<double>()]() mutable {
    const auto start = Clock::now();
    call();
    auto last = Clock::now();
    for (debt += share * (last - start); debt.count() > 0;) {
      const auto now = Clock::now();
      // An interruption pays off no later call.
      debt = std::max<std::chrono::duration<double>>(debt - (now - last),
                                                     std::chrono::nanoseconds(-100));
      last = now;
    }
  };
}

// This file is linked last, so the others have registered by now.
[[maybe_unused]] const bool kRegistered = [] {
  const char* dash = std::strrchr(program_invocation_short_name, '-');
  const double share = dash != nullptr ? std::strtod(dash + 1, nullptr) / 100 : 0;
  for (AnyVariant variant : std::vector(registered_variants())) {
    variant.name += "_slowed";
    variant.bind = [bind = variant.bind, share](const Problem& problem, const Binding& constants,
                                                const Binding& all, Context& context) {
      return slowed(bind(problem, constants, all, context), share);
    };
    add_to_registry(std::move(variant));
  }
  return true;
}();

}  // namespace
}  // namespace kg
