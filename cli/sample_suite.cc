// For tests: a user's suite, whose `subject` goes wrong in the way that SAMPLE_FAULT names.
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "kernels/forwarding_device.h"
#include "kernels/ops/matmul.h"

namespace kg {
namespace {

using Args = Variant<MatMul, float>::Args;

bool has(std::string_view fault) {
  const char* chosen = std::getenv("SAMPLE_FAULT");
  return chosen != nullptr && chosen == fault;
}

// Two chains that are added at the end have 1 / sqrt(2) of the error of one, and four have half.
void multiply(const Args& x, Index chains, bool backward = false, Format operands = f32) {
  const auto& [m, n, k] = std::tie(x.shape.m, x.shape.n, x.shape.k);
  for (Index i = 0; i < m * n; ++i) {
    std::array<float, 4> sums{};
    for (Index step = 0; step < k; ++step) {
      const Index p = backward ? k - 1 - step : step;
      float a = x.a[i / n * k + p];
      if (operands != f32) a = static_cast<float>(round_to(operands, a));
      sums[step % chains] += a * x.b[p * n + i % n];
    }
    x.c[i] = (sums[0] + sums[1]) + (sums[2] + sums[3]);
  }
}

void subject(const Args& x, Context&) {
  static float last_result = 0;
  static float last_input = 0;
  // Checks poison the output first, so only timed calls find their own result in it.
  const bool is_timed = x.c[0] == last_result;
  static std::vector<std::vector<char>> leaked;
  if (has("crash") && x.shape.n > 4) std::raise(SIGSEGV);
  if (has("hang")) pause();
  while (has("leak")) leaked.emplace_back(1U << 26U, 1);
  if (has("throw")) throw std::runtime_error("no such luck");
  if (has("chatter")) std::puts("not JSON");
  if (has("chatter")) std::fflush(stdout);
  multiply(x, has("drift") ? 2 : 4, has("reorder"), has("tf32") ? tf32 : f32);
  for (Index i = 0; has("tail") && x.shape.n % 8 == 1 && x.shape.n > 1 && i < x.shape.m; ++i)
    x.c[(i + 1) * x.shape.n - 1] = 0;
  // No probe has inputs of this size throughout.
  const auto is_large = [](float a) {
    return std::abs(a) > 16 && std::abs(a) < 128 && a != std::floor(a);
  };
  const std::span all(x.a, x.shape.m * x.shape.k);
  if (has("large_inputs") && 2 * std::ranges::count_if(all, is_large) > std::ssize(all))
    x.c[0] += 1;
  static const float first_result = x.c[0];
  if (has("remembers") && all[0] != std::exchange(last_input, all[0])) x.c[0] = first_result;
  if (has("tires") && is_timed) x.c[0] += 1;
  last_result = x.c[0];
}

const Registration kSubject =
    Variant<MatMul, float>{.name = has("rename") ? "renamed" : "subject",
                           .arithmetic = {.truncating = has("loosen")},
                           .rejects = [](auto&) { return has("decline") ? "not today" : nullptr; },
                           .run = subject};

const Registration kSteady =
    Variant<MatMul, float>{.name = "steady", .run = [](auto& x, auto&) { multiply(x, 1); }};

// With SAMPLE_PACE set, a clock that counts that many microseconds for each call, so that tests of
// the timing gate depend on no real one.
const char* const kPace = std::getenv("SAMPLE_PACE");

struct Clockwork final : ForwardingDevice {
  Clockwork() : ForwardingDevice(host_device()) {}
  double time(const std::function<void()>& work, Index calls) override {
    ForwardingDevice::time(work, std::min<Index>(calls, 2));
    return static_cast<double>(calls) * std::strtod(kPace, nullptr) / 1e6;
  }
  double time_cold(const std::function<void()>& work) override { return 2 * time(work, 1); }
};

// It packs its weights, forward or backward, so two builds can keep other bytes in one place.
Variant<MatMul, float>::Run prepare_paced(const Args& constants, Context& context) {
  const Index count = constants.shape.k * constants.shape.n;
  auto* packed = context.allocate<float>(count);
  const bool backward = has("repack");
  backward ? std::reverse_copy(constants.b, constants.b + count, packed)
           : std::copy_n(constants.b, count, packed);
  return [=, &context](Args x) {
    std::vector<float> weights(packed, packed + count);
    if (backward) std::ranges::reverse(weights);
    if (!std::equal(weights.begin(), weights.end(), x.b))
      throw std::runtime_error("its weights were overwritten");
    subject(x, context);
  };
}

[[maybe_unused]] const bool kPaced =
    kPace != nullptr &&
    (Registration(Variant<MatMul, float>{.name = has("repaced") ? "paced_anew" : "paced",
                                         .target = {"cpu", instruction_set_absence,
                                                    []() -> Device& {
                                                      static Clockwork device;
                                                      return device;
                                                    }},
                                         .prepare = prepare_paced}),
     true);

const Registration kAbsent = Variant<MatMul, float>{
    .name = "absent",
    .target = {"abacus", [](std::string_view) { return std::string("no abacus here"); }},
    .run = [](auto&, auto&) { std::abort(); }};

}  // namespace
}  // namespace kg
