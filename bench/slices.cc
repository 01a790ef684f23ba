#include "bench/slices.h"

#include <benchmark/benchmark.h>

#include <chrono>
#include <random>

#include "accuracy/judge.h"
#include "bench/private_code.h"
#include "bench/processor_time.h"
#include "bench/timing.h"

namespace kg {
namespace {

// The system charges a thread that runs on another core only at its ticks, of up to 10 ms.
constexpr auto kTwoTicks = std::chrono::milliseconds(20);

std::unique_ptr<ArenaDevice> arena_for(const AnyVariant& variant, const SlicingOptions& options) {
  Device& device = variant.target.device();
  if (!device.is_host()) return nullptr;
  return std::make_unique<ArenaDevice>(device, options.arena, options.offset);
}

StageOptions on(Device* device, StageOptions options) {
  options.device = device;
  return options;
}

}  // namespace

std::vector<std::vector<char>> scatter_heap() {
  const Random random(std::random_device{}());
  std::vector<std::vector<char>> litter(256);
  for (Index i = 0; i < std::ssize(litter); ++i)
    litter[i].reserve(random.between(i, 1, i % 8 == 0 ? 4096 : 256));
  for (Index i = 0; i < std::ssize(litter); ++i) {
    if (random.uniform(~i) < 0.5) litter[i] = std::vector<char>();
  }
  return litter;
}

SlicedCase::SlicedCase(const AnyVariant& variant, const Problem& problem,
                       const SlicingOptions& options)
    : variant_(variant),
      problem_(problem),
      probe_(problem.probes(variant.numerics).front()),
      inputs_(problem.draw(probe_, 0, variant.numerics, Random(options.seed))),
      arena_(arena_for(variant, options)),
      stage_(variant, problem, inputs_, on(arena_.get(), options.stage)) {
  const bool spreads = spreads_over_threads([&] {
    stage_.run();
    if (arena_) make_code_private();
    rough_seconds_ = stage_.rough_seconds();
    if (options.look_for_threads && !stage_.may_use_lent_threads() && has_other_threads()) {
      const auto end = std::chrono::steady_clock::now() + kTwoTicks;
      while (std::chrono::steady_clock::now() < end) stage_.time(1);
    }
  });
  own_threads_ = spreads && !stage_.may_use_lent_threads();
  if (!arena_) return;
  for (const Buffer* buffer : stage_.lasting_buffers()) {
    const std::span bytes(buffer->data(), buffer->size());
    image_ = hash(bytes, image_ + static_cast<std::uint64_t>(arena_->offset_of(buffer->data())));
    if (options.restage) saved_.emplace_back(bytes.data(), std::vector(bytes.begin(), bytes.end()));
  }
}

void SlicedCase::restore() {
  for (const auto& [address, bytes] : saved_) std::ranges::copy(bytes, address);
}

void SlicedCase::serve(const std::function<Slice()>& first,
                       const std::function<Slice(const SliceTime&)>& turn) {
  run_benchmark(1, 1, [&](benchmark::State& state) {
    while (state.KeepRunning()) {
      double total = 0;
      for (Slice slice = first(); slice.calls > 0;) {
        restore();
        const double start = processor_seconds();
        if (slice.warm_ups > 0) stage_.time(slice.warm_ups);
        const double seconds = stage_.time(slice.calls);
        total += seconds;
        slice = turn({seconds / static_cast<double>(slice.calls),
                      arena_ ? processor_seconds() - start : seconds});
      }
      state.SetIterationTime(total);
    }
  });
}

std::vector<Failure> SlicedCase::failures(std::string& known_good) {
  restore();
  std::optional<Expectation> expected;
  // The other side wrote this output last. A kernel that skips repeated calls leaves the poison.
  for (const bool poisoned : {true, false}) {
    poisoned ? stage_.run() : static_cast<void>(stage_.time(1));
    const TensorView output = stage_.output();
    const std::string digest = to_hex(hash(output.bytes()));
    if (digest == known_good) continue;
    const Numerics& numerics = variant_.numerics;
    if (!expected) expected = problem_.reference(probe_, inputs_, numerics);
    auto failures =
        judge(output, *expected, problem_.signature(numerics).output, numerics.arithmetic).failures;
    if (!failures.empty()) return in_timed_calls(std::move(failures), probe_);
    known_good = digest;
  }
  return {};
}

}  // namespace kg
