#include "bench/measure/slices.h"

#include <chrono>
#include <random>

#include "bench/measure/private_code.h"
#include "bench/measure/processor_time.h"
#include "bench/measure/timing.h"
#include "kernels/core/stored_inputs.h"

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
      test_vector_{.probe = problem.probes(variant.numerics).front(),
                   .inputs = ordinary_inputs(problem, variant.numerics, Random(options.seed)),
                   .expected = {}},
      arena_(arena_for(variant, options)),
      stage_(variant, problem, test_vector_.inputs, on(arena_.get(), options.stage)) {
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
  for (Slice slice = first(); slice.calls > 0;) {
    restore();
    const double start = processor_seconds();
    if (slice.warm_ups > 0) stage_.time(slice.warm_ups);
    const double seconds = stage_.time(slice.calls);
    slice = turn({seconds / static_cast<double>(slice.calls),
                  arena_ ? processor_seconds() - start : seconds});
  }
}

std::vector<Failure> SlicedCase::failures(std::string& known_good) {
  restore();
  // The other side wrote these outputs last.
  return recheck_after_timing(stage_, test_vector_.probe, false, [&] {
    const std::string digest = to_hex(stage_.digest());
    if (digest == known_good) return std::vector<Failure>{};
    if (test_vector_.expected.empty())
      test_vector_.expected =
          problem_.references(test_vector_.probe, test_vector_.inputs, variant_.numerics);
    std::vector<Failure> failures = judge_outputs(stage_, test_vector_).failures;
    if (failures.empty()) known_good = digest;
    return failures;
  });
}

}  // namespace kg
