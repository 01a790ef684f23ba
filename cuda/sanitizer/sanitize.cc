#include "cuda/sanitizer/sanitize.h"

#include <fmt/format.h>

#include <atomic>
#include <chrono>
#include <future>
#include <regex>

#include "base/host.h"
#include "base/process.h"
#include "base/progress.h"
#include "driver/check/failures.h"
#include "driver/check/worker_pool.h"

namespace kg {
namespace {

constexpr std::array kTools{"memcheck", "racecheck", "synccheck"};
constexpr std::string_view kPrefix = "========= ";
// Neither a suite nor the tool exits with this for any other cause.
constexpr int kErrorCode = 86;
constexpr double kKnownGoodSeconds = 120;

// The tool itself failed or took too long, which says nothing about a kernel.
class NotSanitized : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The tool's first message and where it was, without its banner.
std::string first_message(const Finished& finished) {
  std::string message;
  int lines = 0;
  for (std::string_view line : split(finished.output, '\n')) {
    if (!line.starts_with(kPrefix) || line.ends_with("COMPUTE-SANITIZER") || ++lines > 2) continue;
    line.remove_prefix(std::min(line.find_first_not_of("= "), line.size()));
    message += fmt::format(" {:.300}", line);
  }
  return message;
}

std::string how_it_failed(const Finished& finished) {
  return fmt::format("exited with status {}:{} {:.300}", finished.code, first_message(finished),
                     finished.errors.substr(0, finished.errors.find('\n')));
}

// By its words, since no exit code tells. After a bad access the tool passes on the suite's code,
// it counts its own errors like a kernel's, and a race within a warp is only a warning.
bool has_finding(const Finished& finished) {
  static const std::regex kFinding(
      "= (Error: |Warning: )?(Invalid (__|PC|address)|Misaligned|Out-of-range|Illegal|"
      "Stack overflow|Malloc/Free|Race reported|Potential [A-Z]+ hazard|Barrier error)",
      std::regex::icase);
  return std::regex_search(finished.output, kFinding);
}

bool is_clean(const Finished& finished) {
  static const std::regex kComplaint("SUMMARY: [1-9]|Internal Sanitizer Error");
  return finished.code == 0 && !has_finding(finished) &&
         !std::regex_search(finished.output, kComplaint);
}

// One tool on one case.
class Sanitizer {
 public:
  Sanitizer(const Plan& plan, const Case& test_case, int choice, std::string tool)
      : plan_(plan), one_(test_case), choice_(choice), tool_(std::move(tool)) {}

  // The seconds that the tool takes on a kernel which is known to be right. Throws NotSanitized.
  double try_known_good() const {
    const auto start = std::chrono::steady_clock::now();
    const Finished finished = replay({}, kKnownGoodSeconds);
    if (!is_clean(finished)) throw NotSanitized(tool_ + " " + how_it_failed(finished));
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }

  // One process takes a whole sweep, and halving finds the problem at fault. Throws NotSanitized.
  std::optional<Failure> first_failure(std::span<const Member> members,
                                       double start_seconds) const {
    const Finished finished = replay(members, 2 * start_seconds + seconds_for(members));
    if (is_clean(finished)) return std::nullopt;
    if (!has_finding(finished)) throw NotSanitized(tool_ + " " + how_it_failed(finished));
    if (const std::size_t half = members.size() / 2; half > 0) {
      for (const auto part : {members.first(half), members.subspan(half)}) {
        if (auto failure = first_failure(part, start_seconds)) return failure;
      }
    }
    return Failure{.kind = FailureKind::sanitizer,
                   .message = tool_ + ":" + first_message(finished),
                   .problem = members.front().text};
  }

 private:
  // The tools slow a kernel down by up to a thousand times.
  double seconds_for(std::span<const Member> members) const {
    const double timeout = plan_.selection.timeout;
    double seconds = timeout > 0 ? 0 : 60;
    for (const Member& member : members)
      seconds += timeout > 0 ? timeout : 0.5 + member.operations / 1e8 + member.bytes / 1e7;
    return seconds;
  }

  Finished replay(std::span<const Member> members, double seconds) const {
    Request request = request_for(plan_, Verb::check, one_, {});
    request.choice = choice_;
    request.only_choice = one_.record.peer;
    request.shapes.clear();
    for (const Member& member : members) request.shapes.push_back({member.text});
    // Libraries probe the driver with calls that fail, and every launch is checked anyway.
    Launch launch{{"compute-sanitizer", "--tool", tool_, "--error-exitcode",
                   std::to_string(kErrorCode), "--report-api-errors", "no"}};
    std::vector<std::string>& words = launch.arguments;
    // Or an overrun could land in the next buffer, where it is a valid access.
    if (tool_ == "memcheck") words.insert(words.end(), {"--padding", "4096"});
    words.insert(words.end(),
                 {std::filesystem::absolute(plan_.suites[one_.suite].path).string(), kReplayFlag});
    try {
      if (auto finished = run_within(seconds, launch, to_json(request))) return *finished;
    } catch (const std::system_error& error) {
      throw InputError(fmt::format("--sanitize: {}", error.what()));
    }
    throw NotSanitized(fmt::format("{} was stopped at the time limit of {:.3g} s", tool_, seconds));
  }

  const Plan& plan_;
  const Case& one_;
  int choice_;
  std::string tool_;
};

// Returns why the case was not sanitized, if it was not.
std::string sanitize_case(const Plan& plan, const Case& test_case, double start_seconds,
                          Record& record) {
  // The tools slow a kernel a hundred times.
  std::vector<Member> members = test_case.members;
  std::erase_if(members, [](const Member& member) { return member.role == SweepRole::brief; });
  std::string gap;
  for (const char* tool : kTools) {
    try {
      const Sanitizer sanitizer(plan, test_case, record.timing.choice, tool);
      if (const auto failure = sanitizer.first_failure(members, start_seconds)) {
        add_failures(plan, test_case, {*failure}, record);
        break;
      }
    } catch (const NotSanitized& error) {
      gap = fmt::format("{} was not sanitized: {}", record.id(), error.what());
    }
    if (record.peer) break;  // How a vendor's kernel orders its threads is the vendor's affair.
  }
  return gap;
}

}  // namespace

void sanitize(const Plan& plan, Run& run) {
  std::vector<std::size_t> chosen;
  for (std::size_t i = 0; i < plan.cases.size(); ++i) {
    if (run.records[i].status == Status::ok && !plan.cases[i].variant.on_host) chosen.push_back(i);
  }
  if (chosen.empty()) {
    run.incomplete.emplace_back("--sanitize had no GPU case to run");
    return;
  }

  const Case& first = plan.cases[chosen.front()];
  double start_seconds = 0;
  try {
    for (const char* tool : kTools)
      start_seconds = std::max(start_seconds, Sanitizer(plan, first, 0, tool).try_known_good());
  } catch (const NotSanitized& error) {
    return run.incomplete.push_back(fmt::format(
        "nothing was sanitized, since compute-sanitizer fails here on a kernel that is known to be "
        "right: {}",
        error.what()));
  }

  Progress progress("sanitizing", chosen.size(), true);
  std::vector<std::string> gaps(chosen.size());
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t n = next++; n < chosen.size(); n = next++) {
      Record& record = run.records[chosen[n]];
      gaps[n] = sanitize_case(plan, plan.cases[chosen[n]], start_seconds, record);
      progress.advance(record.id());
    }
  };
  std::vector<std::future<void>> threads(
      std::min(usable_cores(), first.variant.capacity.processes));
  for (auto& thread : threads) thread = std::async(std::launch::async, work);
  for (auto& thread : threads) thread.get();
  std::erase(gaps, "");
  std::ranges::move(gaps, std::back_inserter(run.incomplete));
}

}  // namespace kg
