// A worker's side of paired timing: one staged kernel, which runs a few calls whenever it is its
// turn.
#pragma once
#include "accuracy/check/checker.h"
#include "bench/measure/arena.h"

namespace kg {

struct Slice {
  Index calls = 0;  // 0 ends the series.
  Index warm_ups = 0;
  bool operator==(const Slice&) const = default;
};

struct SliceTime {
  double seconds = 0;  // For each timed call.
  double busy = 0;  // Processor or device time of the calls, which other processes do not add to.
  bool operator==(const SliceTime&) const = default;
};

struct SlicingOptions {
  StageOptions stage;
  std::uint64_t seed = 0;
  int arena = -1;
  Index offset = 0;
  bool restage = false;  // Another side stores other bytes in the same memory between turns.
  bool look_for_threads = false;  // Takes the time that `own_threads` needs to be sure.
};

// While the result lives, later allocations fall at random addresses. A kernel's small objects
// would otherwise sit in the same lucky or unlucky place in every process of one build.
std::vector<std::vector<char>> scatter_heap();

class SlicedCase {
 public:
  // `variant` and `problem` must outlive the case.
  SlicedCase(const AnyVariant& variant, const Problem& problem, const SlicingOptions& options);

  // A digest of what it keeps in the arena, and where.
  std::uint64_t image() const { return image_; }
  double rough_seconds() const { return rough_seconds_; }
  // Whether the kernel works on threads that the harness did not lend it.
  bool own_threads() const { return own_threads_; }
  int candidates() const { return stage_.candidates(); }
  double prepare_seconds() const { return stage_.prepare_seconds(); }
  Clocks clocks() { return stage_.device().clocks(); }

  // `first` waits for the first slice; `turn` reports a
  // slice's time, and waits for the next.
  void serve(const std::function<Slice()>& first,
             const std::function<Slice(const SliceTime&)>& turn);

  // What repeated calls get wrong. An output with the digest `known_good` needs no reference; one
  // that passes replaces it.
  std::vector<Failure> failures(std::string& known_good);

 private:
  void restore();

  const AnyVariant& variant_;
  const Problem& problem_;
  TestVector test_vector_;  // Its expectations are worked out only if they are needed.
  std::unique_ptr<ArenaDevice> arena_;
  Stage stage_;
  std::uint64_t image_ = 0;
  double rough_seconds_ = 0;
  bool own_threads_ = false;
  std::vector<std::pair<std::byte*, std::vector<std::byte>>> saved_;
};

}  // namespace kg
