// For tests: a user's suite, whose `subject` goes wrong in the ways that SAMPLE_FAULT names, joined
// by '+'.
#include <sched.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <string_view>
#include <thread>

#include <kernelgate/ops/matmul.h>

#include "kernels/core/forwarding_device.h"

namespace kg {
namespace {

using Args = Variant<MatMul, float>::Args;

bool has(std::string_view fault) {
  const char* chosen = std::getenv("SAMPLE_FAULT");
  return chosen != nullptr && std::ranges::count(split(chosen, '+'), fault) != 0;
}

// Plain loops would take seconds over the sweep's largest shapes.
std::vector<SizeRule> sizes_taken() {
  if (has("small")) return {at_most("m", 9), at_most("n", 9), at_most("k", 300)};
  return {at_most("m", 512), at_most("n", 1025), at_most("k", 512)};
}

// Two chains that are added at the end have 1 / sqrt(2) of the error of one, and four have half.
void multiply(const Args& x, Index chains, bool backward = false, Format operands = f32) {
  const auto& [m, n, k] = std::tie(x.shape.m, x.shape.n, x.shape.k);
  for (Index i = 0; i < m * n; ++i) {
    const float* row = x.a + i / n * k;
    const float* column = x.b + i % n;
    std::array<float, 4> sums{};
    for (Index step = 0; step < k; ++step) {
      const Index p = backward ? k - 1 - step : step;
      const float a = operands == f32 ? row[p] : static_cast<float>(round_to(operands, row[p]));
      sums[step & (chains - 1)] += a * column[p * n];
    }
    x.c[i] = (sums[0] + sums[1]) + (sums[2] + sums[3]);
  }
}

// It waits for ever, and its process id is in the file `child`.
void leave_a_child() {
  const pid_t child = fork();
  if (child == 0) {
    pause();
    _exit(0);
  }
  std::ofstream("child", std::ios::app) << child << '\n';
}

void distort(const Args& x) {
  for (Index i = 0; has("tail") && x.shape.n % 8 == 1 && x.shape.n > 1 && i < x.shape.m; ++i)
    x.c[(i + 1) * x.shape.n - 1] = 0;
  const std::span outputs(x.c, x.shape.m * x.shape.n);
  if (has("gain")) std::ranges::for_each(outputs, [](float& c) { c *= 1.0002F; });
  if (has("ripple"))
    std::ranges::for_each(outputs, [](float& c) { c *= 1 + 0.002F * std::sin(c * 9); });
  if (has("no_nan")) std::ranges::replace_if(outputs, [](float c) { return std::isnan(c); }, 0);
  if (has("overrun")) static_cast<volatile float*>(x.c)[x.shape.m * x.shape.n + 2] = 0;
}

void subject(const Args& x, Context&) {
  static float last_result = 0;
  static float last_input = 0;
  // Checks poison the output first, or an element of it, so only timed calls find their own result.
  const bool is_timed =
      has("tires") && x.c[0] == last_result &&
      std::all_of(x.c, x.c + x.shape.m * x.shape.n, [](float c) { return c < 1e30; });
  static std::vector<std::vector<char>> leaked;
  if (has("crash") && x.shape.n > 4) std::raise(SIGSEGV);
  if (has("forks") || has("forks_and_hangs")) leave_a_child();
  if (has("forks")) std::abort();
  if (has("hang") || has("forks_and_hangs")) pause();
  while (has("leak")) leaked.emplace_back(1U << 26U, 1);
  if (has("throw")) throw std::runtime_error("no such luck");
  if (has("chatter")) std::puts("not JSON");
  if (has("chatter")) std::fflush(stdout);
  multiply(x, has("drift") ? 2 : 4, has("reorder"), has("tf32") ? tf32 : f32);
  distort(x);
  // No probe has inputs of this size throughout.
  const auto is_large = [](float a) {
    return std::abs(a) > 16 && std::abs(a) < 128 && a != std::floor(a);
  };
  const std::span all(x.a, x.shape.m * x.shape.k);
  if (has("large_inputs") && 2 * std::ranges::count_if(all, is_large) > std::ssize(all))
    x.c[0] += 1;
  static const float first_result = x.c[0];
  if (has("remembers") && all[0] != std::exchange(last_input, all[0])) x.c[0] = first_result;
  if (is_timed) x.c[0] += 1;
  last_result = x.c[0];
}

constexpr Target kAbacus{"abacus", [](std::string_view) { return std::string("no abacus here"); }};

const Registration kSubject = Variant<MatMul, float>{
    .name = has("rename") ? "renamed" : "subject",
    .target = has("retarget") ? kAbacus : any_cpu,
    .peer = has("peer"),
    .arithmetic = {.truncating = has("loosen")},
    .needs = {.over_read = has("needy") ? 64 : 0},
    .takes = sizes_taken(),
    .rejects =
        [](auto& shape) {
          if (has("rejects_throws") && shape.k == 256) throw std::runtime_error("cannot plan");
          return has("decline") || (has("picky") && shape.k == 256) ? "not today" : nullptr;
        },
    .run = subject};

// Its second candidate has the larger error, or drops a column. Its threads sum in another order.
void tuned(const Args& x, Context& context) {
  const int choice = context.choose(2);
  multiply(x, (choice == 1 && has("second_drifts")) || context.threads() > 1 ? 1 : 4 >> choice);
  if (choice == 1 && has("second_wrong") && x.shape.n % 8 == 3) x.c[x.shape.n - 1] += 1;
}

// It works on a thread of its own, and logs how many cores it was given.
void threaded(const Args& x, Context& /*context*/) {
  std::jthread([&] { multiply(x, 4); }).join();
  static const bool kLogged = [] {
    cpu_set_t cores;
    sched_getaffinity(0, sizeof cores, &cores);
    return static_cast<bool>(std::ofstream("cores", std::ios::app) << CPU_COUNT(&cores) << '\n');
  }();
  static_cast<void>(kLogged);
}

[[maybe_unused]] const bool kHasOthers = [] {
  if (has("tuned"))
    add_to_registry(
        erase_types(Variant<MatMul, float>{.name = "tuned", .takes = sizes_taken(), .run = tuned}));
  if (has("small"))
    add_to_registry(erase_types(
        Variant<MatMul, float>{.name = "small",
                               .takes = {one_of("m", {2}), one_of("n", {3}), at_most("k", 9)},
                               .run = [](auto& x, auto&) { multiply(x, 1); }}));
  if (has("threaded"))
    add_to_registry(erase_types(Variant<MatMul, float>{.name = "threaded", .run = threaded}));
  return true;
}();

const Registration kSteady = Variant<MatMul, float>{
    .name = "steady", .takes = sizes_taken(), .run = [](auto& x, auto&) { multiply(x, 1); }};

// A clock that counts so many microseconds for each call, so that tests of the timing gate depend
// on no real one.
struct Clockwork final : ForwardingDevice {
  explicit Clockwork(double microseconds) : ForwardingDevice(host_device()), pace(microseconds) {}
  Timer timer(const std::function<void()>& work, Index calls) override {
    return [this, calls, real = ForwardingDevice::timer(work, std::min<Index>(calls, 2))] {
      real();
      return static_cast<double>(calls) * pace / 1e6;
    };
  }
  double time_cold(const std::function<void()>& work) override { return 2 * time(work, 1); }

  double pace;
};

// SAMPLE_PACE is the pace of the variant `paced`, or a list of up to three such as "a=100,b=400".
std::vector<std::pair<std::string, double>> paces() {
  const char* list = std::getenv("SAMPLE_PACE");
  if (list == nullptr) return {};
  std::vector<std::pair<std::string, double>> all;
  for (const std::string_view item : split(list, ',')) {
    const auto parts = split(item, '=');
    const std::string_view usual = has("repaced") ? "paced_anew" : "paced";
    all.emplace_back(parts.size() == 2 ? parts.front() : usual,
                     std::stod(std::string(parts.back())));
  }
  return all;
}

template <std::size_t kWhich>
Device& clockwork() {
  static Clockwork device(paces().at(kWhich).second);
  return device;
}

// It packs its weights, forward or backward, so two builds can keep other bytes in one place.
Variant<MatMul, float>::Run prepare_paced(const Args& constants, Context& context) {
  const Index count = constants.shape.k * constants.shape.n;
  auto* packed = context.allocate<float>(count);
  const bool backward = has("repack");
  if (has("slow_prepare")) usleep(20'000);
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

[[maybe_unused]] const bool kPaced = [] {
  constexpr std::array kClocks{clockwork<0>, clockwork<1>, clockwork<2>};
  const auto all = paces();
  for (std::size_t i = 0; i < all.size(); ++i) {
    add_to_registry(erase_types(Variant<MatMul, float>{
        .name = all[i].first,
        .target = {"cpu", why_instruction_set_is_unavailable, kClocks.at(i)},
        .takes = sizes_taken(),
        .rejects =
            [is_small = all[i].first == "a" && has("a_is_small")](auto& shape) {
              return is_small && shape.m * shape.n * shape.k > 1000 ? "too large" : nullptr;
            },
        .prepare = prepare_paced}));
  }
  return true;
}();

const Registration kAbsent = Variant<MatMul, float>{
    .name = "absent", .target = kAbacus, .run = [](auto&, auto&) { std::abort(); }};

}  // namespace
}  // namespace kg
