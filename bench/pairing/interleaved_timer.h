// Kernels timed against each other on one problem: in turns, on the same cores and the same memory,
// and in fresh processes for each round unless they use an accelerator.
#pragma once
#include <sched.h>

#include <map>
#include <random>

#include "bench/measure/arena.h"
#include "bench/pairing/sequential.h"
#include "driver/plan/plan.h"
#include "driver/plan/worker.h"

namespace kg {

// What all contests of a run share. While it lives, this thread and its workers keep to a few
// cores.
class TimingResources {
 public:
  explicit TimingResources(int threads);
  TimingResources(const TimingResources&) = delete;
  TimingResources& operator=(const TimingResources&) = delete;
  ~TimingResources();

  // A worker for one round. One that uses an accelerator takes a second to start, so each seat
  // keeps it for several rounds.
  std::shared_ptr<Worker> worker(const Plan& plan, const Case& test_case, std::size_t position);
  // Workers that start in `work` may use every core that this process could.
  void with_all_cores(const std::function<void()>& work);
  // Moves the main thread of such a worker to the few cores.
  void pin(const Worker& worker) const;
  void dismiss_residents() { residents_.clear(); }
  // From now on every round gets new workers. Rounds that share a process share its luck too, so
  // they cannot confirm a slowdown.
  void stop_keeping_residents() {
    dismiss_residents();
    keeps_residents_ = false;
  }

  Arena arena;
  std::mt19937_64 random{std::random_device()()};
  bool huge_pages = true;

 private:
  struct Resident {
    std::shared_ptr<Worker> worker;
    int rounds = 0;
  };

  cpu_set_t allowed_{}, chosen_{};
  std::map<std::pair<std::filesystem::path, std::size_t>, Resident> residents_;
  bool keeps_residents_ = true;
};

struct TimedBuild {
  const Plan* plan;
  const Case* test_case;
  int choice = 0;
  std::string known_good = {};  // The digest of an output that passed.
  std::vector<double> prepare_ns = {};
  Clocks clocks = {};  // Of the latest round, with every cause of throttling so far.
  // From the survey.
  int candidates = 1;
  bool own_threads = false;
  std::set<std::filesystem::path> objects = {};
};

// Slice j of every side was timed in the same sweep.
struct TimingRound {
  std::vector<std::vector<double>> logs;  // Of the nanoseconds for a call: [side][slice].
  std::vector<double> busy;               // [side]
  double seconds = 0;

  Pair pair(std::size_t base, std::size_t head) const;
  double nanoseconds(std::size_t side) const;
};

// A side crashed, or its timed calls were wrong.
struct TimedBuildFailed : std::exception {
  TimedBuildFailed(std::size_t which, std::vector<Failure> what)
      : side(which), failures(std::move(what)) {}
  std::size_t side;
  std::vector<Failure> failures;
};

class InterleavedTimer {
 public:
  InterleavedTimer(TimingResources& resources, std::vector<TimedBuild> sides);

  // Stages the first round with all cores, to see what each side offers, loads, and does with them.
  // If any has threads of its own, all keep those cores. `round` calls it if need be. Both throw
  // SideFailed.
  void survey();
  TimingRound round();
  const std::vector<TimedBuild>& sides() const { return sides_; }

 private:
  using Workers = std::vector<std::shared_ptr<Worker>>;

  std::vector<std::size_t> shuffled_sides();
  Reply ask(std::size_t side, const Request& request);
  void stage();
  // False if the sides turned out to need restaging.
  bool try_to_stage();
  void plan_slices(const std::vector<double>& rough_seconds);

  TimingResources& resources_;
  std::vector<TimedBuild> sides_;
  double bytes_ = 0;
  bool restage_ = false, is_surveyed_ = false, has_all_cores_ = false;
  Workers workers_;  // Staged, until their round is over.
  double staging_seconds_ = 0;
  Slice slice_;
  Index blocks_ = 0;
};

}  // namespace kg
