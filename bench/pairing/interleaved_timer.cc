#include "bench/pairing/interleaved_timer.h"

#include <chrono>
#include <cmath>
#include <numeric>

#include "base/statistics.h"
#include "driver/check/worker_pool.h"

namespace kg {
namespace {

// Longer slices are noisier: more of them are interrupted, and the two sides are further apart.
constexpr double kSliceSeconds = 50e-6;
// Each slice on an accelerator pays for the start of a graph.
constexpr double kDeviceSliceSeconds = 500e-6;
constexpr int kResidentRounds = 16;
constexpr double kSecondsPerSide = 0.008;
constexpr double kCachedBytes = 4 << 20;
constexpr Index kPage = 4096, kOffsets = 1024;

double seconds_since(std::chrono::steady_clock::time_point start) {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

void update(Clocks& clocks, Clocks latest) {
  for (std::string& cause : clocks.throttled_by) {
    if (std::ranges::count(latest.throttled_by, cause) == 0)
      latest.throttled_by.push_back(std::move(cause));
  }
  clocks = std::move(latest);
}

}  // namespace

TimingResources::TimingResources(int threads) {
  sched_getaffinity(0, sizeof allowed_, &allowed_);
  // From the core that the system chose, so that gates which run at once keep apart.
  const int first = std::max(sched_getcpu(), 0);
  for (int i = 0; i < CPU_SETSIZE && CPU_COUNT(&chosen_) < threads; ++i) {
    const int core = (first + i) % CPU_SETSIZE;
    if (CPU_ISSET(core, &allowed_)) CPU_SET(core, &chosen_);
  }
  sched_setaffinity(0, sizeof chosen_, &chosen_);
}

TimingResources::~TimingResources() { sched_setaffinity(0, sizeof allowed_, &allowed_); }

void TimingResources::with_all_cores(const std::function<void()>& work) {
  sched_setaffinity(0, sizeof allowed_, &allowed_);
  try {
    work();
  } catch (...) {
    sched_setaffinity(0, sizeof chosen_, &chosen_);
    throw;
  }
  sched_setaffinity(0, sizeof chosen_, &chosen_);
}

void TimingResources::pin(const Worker& worker) const {
  sched_setaffinity(worker.pid(), sizeof chosen_, &chosen_);
}

std::shared_ptr<Worker> TimingResources::worker(const Plan& plan, const Case& test_case,
                                                std::size_t position) {
  const std::filesystem::path& suite = plan.suites[test_case.suite].path;
  const Surroundings& surroundings = plan.selection.surroundings;
  if (test_case.variant.on_host) return std::make_shared<Worker>(suite, surroundings, arena.file());
  if (!keeps_residents_) return std::make_shared<Worker>(suite, surroundings);
  Resident& resident = residents_[{suite, position}];
  if (resident.rounds++ % kResidentRounds == 0)
    resident.worker = std::make_shared<Worker>(suite, surroundings);
  return resident.worker;
}

Pair TimingRound::pair(std::size_t base, std::size_t head) const {
  std::vector<double> ratios(logs[head].size());
  std::ranges::transform(logs[head], logs[base], ratios.begin(), std::minus());
  // Some systems count processor time in ticks, which a short round can miss.
  const bool is_counted = busy[head] > 0 && busy[base] > 0;
  return {median(ratios), is_counted ? std::log(busy[head] / busy[base]) : 0, seconds};
}

double TimingRound::nanoseconds(std::size_t side) const { return std::exp(median(logs[side])); }

InterleavedTimer::InterleavedTimer(TimingResources& resources, std::vector<TimedBuild> sides)
    : resources_(resources), sides_(std::move(sides)) {
  for (const TimedBuild& side : sides_) {
    if (side.test_case->variant.on_host)
      bytes_ = std::max(bytes_, side.test_case->members.front().bytes);
    restage_ |= side.test_case->record.variant != sides_.front().test_case->record.variant;
  }
  resources.huge_pages &=
      resources.arena.reserve(kOffsets * kPage + 2 * static_cast<Index>(bytes_));
}

std::vector<std::size_t> InterleavedTimer::shuffled_sides() {
  std::vector<std::size_t> order(sides_.size());
  std::ranges::iota(order, 0);
  std::ranges::shuffle(order, resources_.random);
  return order;
}

Reply InterleavedTimer::ask(std::size_t side, const Request& request) {
  const Case& test_case = *sides_[side].test_case;
  auto answer = workers_[side]->take_turn(
      request,
      limits_for(*sides_[side].plan, test_case.members.front(), test_case.variant.on_host));
  const WorkerFailure* lost = std::get_if<WorkerFailure>(&answer);
  std::vector<Failure> failures =
      lost ? std::vector{lost->failure} : std::get<Reply>(answer).results.at(0).failures;
  if (failures.empty()) return std::move(std::get<Reply>(answer));
  workers_.clear();
  resources_.dismiss_residents();
  throw TimedBuildFailed(side, std::move(failures));
}

void InterleavedTimer::survey() {
  if (is_surveyed_) return;
  resources_.with_all_cores([&] { stage(); });
  is_surveyed_ = true;
  for (std::size_t i = 0; i < sides_.size(); ++i) {
    sides_[i].objects = workers_[i]->loaded_objects();
    has_all_cores_ |= sides_[i].own_threads;
  }
  if (has_all_cores_) return;
  for (const auto& worker : workers_) resources_.pin(*worker);
  // The threads that the harness lent have chosen their cores already.
  if (sides_.front().plan->selection.threads > 1) workers_.clear();
}

void InterleavedTimer::stage() {
  const auto start = std::chrono::steady_clock::now();
  workers_.resize(sides_.size());
  if (!try_to_stage()) try_to_stage();
  staging_seconds_ = seconds_since(start);
}

bool InterleavedTimer::try_to_stage() {
  const Index offset =
      kPage * std::uniform_int_distribution<Index>(0, kOffsets - 1)(resources_.random);
  std::vector<double> rough_seconds;
  std::set<std::string> images;
  for (const std::size_t i : shuffled_sides()) {
    TimedBuild& side = sides_[i];
    workers_[i] = resources_.worker(*side.plan, *side.test_case, i);
    Request request =
        request_for(*side.plan, Verb::pair, *side.test_case, side.test_case->members.front());
    request.choice = side.choice;
    request.offset = offset;
    request.restage = restage_;
    request.known_good = side.known_good;
    request.look_for_threads = !is_surveyed_;
    const Reply reply = ask(i, request);
    rough_seconds.push_back(reply.time.seconds);
    if (side.test_case->variant.on_host) images.insert(reply.image);
    const VariantResult& staged = reply.results.front();
    side.prepare_ns.push_back(staged.prepare_ns);
    side.candidates = staged.candidates;
    side.own_threads |= staged.own_threads && !is_surveyed_;
  }
  if (images.size() > 1 && !std::exchange(restage_, true)) return false;
  plan_slices(rough_seconds);
  return true;
}

// From the quickest call seen so far, since a first call can be interrupted.
void InterleavedTimer::plan_slices(const std::vector<double>& rough_seconds) {
  const double quickest = std::max(std::ranges::min(rough_seconds), 1e-8);
  const bool cold = sides_.front().plan->selection.cold;
  const bool is_large = quickest > 2e-3 || (bytes_ > kCachedBytes && !restage_);
  const bool on_host = std::ranges::all_of(
      sides_, [](const TimedBuild& side) { return side.test_case->variant.on_host; });
  const double seconds = on_host ? kSliceSeconds : kDeviceSliceSeconds;
  slice_.calls = cold ? 1 : std::max<Index>(std::llround(seconds / quickest), 1);
  slice_.warm_ups = cold || is_large ? 0 : quickest > 4 * kSliceSeconds ? 1 : 2;
  const double typical =
      median(rough_seconds) * static_cast<double>(slice_.calls + slice_.warm_ups);
  blocks_ = std::clamp<Index>(std::llround(kSecondsPerSide / (2 * std::max(typical, 1e-8))),
                              typical > 0.02 ? 1 : 3, cold ? 3 : 8);
}

TimingRound InterleavedTimer::round() {
  survey();
  if (workers_.empty() && has_all_cores_) resources_.with_all_cores([&] { stage(); });
  if (workers_.empty()) stage();
  const auto start = std::chrono::steady_clock::now();
  TimingRound round{std::vector<std::vector<double>>(sides_.size()),
                    std::vector<double>(sides_.size())};
  for (Index block = 0; block < blocks_; ++block) {
    // Mirrored, so that a steady drift of the machine falls on all sides alike.
    std::vector<std::size_t> order = shuffled_sides();
    for (int half = 0; half < 2; ++half, std::ranges::reverse(order)) {
      for (const std::size_t side : order) {
        const SliceTime time = ask(side, {.slice = slice_}).time;
        round.logs[side].push_back(std::log(std::max(time.seconds * 1e9, 1e-3)));
        // More threads take more processor time, and are no slowdown where they have the cores.
        round.busy[side] += has_all_cores_ ? time.seconds : time.busy;
      }
    }
  }
  for (std::size_t side = 0; side < sides_.size(); ++side) {
    const VariantResult verdict = ask(side, {}).results.front();
    sides_[side].known_good = verdict.outputs;
    update(sides_[side].clocks, verdict.clocks);
  }
  workers_.clear();
  round.seconds = staging_seconds_ + seconds_since(start);
  return round;
}

}  // namespace kg
