#include "driver/sanitize.h"

#include <fmt/format.h>

#include "driver/failures.h"
#include "driver/lane.h"
#include "driver/process.h"
#include "driver/progress.h"

namespace kg {
namespace {

constexpr std::string_view kPrefix = "========= ";

// The tool's first finding and where it was, without its banner.
std::string first_finding(const Finished& finished) {
  std::string finding;
  int lines = 0;
  for (std::string_view line : split(finished.output, '\n')) {
    if (!line.starts_with(kPrefix) || line.ends_with("COMPUTE-SANITIZER") || ++lines > 2) continue;
    line.remove_prefix(std::min(line.find_first_not_of("= "), line.size()));
    finding += fmt::format(" {:.300}", line);
  }
  return finding.empty()
             ? fmt::format(" exited with status {}: {:.300}", finished.code, finished.errors)
             : finding;
}

class Sanitizer {
 public:
  Sanitizer(const Plan& plan, const Case& one, int choice, std::string tool)
      : plan_(plan), one_(one), choice_(choice), tool_(std::move(tool)) {}

  // One process takes a whole sweep, and halving finds the problem at fault.
  std::optional<Failure> first_failure(std::span<const Member> members) const {
    const Finished finished = replay(members);
    if (finished.code == 0) return std::nullopt;
    if (const std::size_t half = members.size() / 2; half > 0) {
      for (const auto part : {members.first(half), members.subspan(half)}) {
        if (auto failure = first_failure(part)) return failure;
      }
    }
    return Failure{.kind = FailureKind::sanitizer,
                   .message = tool_ + ":" + first_finding(finished),
                   .problem = members.front().text};
  }

 private:
  Finished replay(std::span<const Member> members) const {
    Request request = request_for(plan_, Verb::check, one_, members.front());
    request.choice = choice_;
    request.shapes.clear();
    for (const Member& member : members) request.shapes.push_back({member.text});
    try {
      // Libraries probe the driver with calls that fail, and every launch is checked anyway.
      return run_to_end(
          {{"compute-sanitizer", "--tool", tool_, "--error-exitcode", "1", "--report-api-errors",
            "no", std::filesystem::absolute(plan_.suites[one_.suite].path).string(), kReplayFlag}},
          to_json(request));
    } catch (const std::system_error& error) {
      throw InputError(fmt::format("--sanitize: {}", error.what()));
    }
  }

  const Plan& plan_;
  const Case& one_;
  int choice_;
  std::string tool_;
};

}  // namespace

void sanitize(const Plan& plan, Run& run) {
  std::vector<std::size_t> chosen;
  for (std::size_t i = 0; i < plan.cases.size(); ++i) {
    if (run.records[i].status == Status::ok && !plan.cases[i].variant.on_host) chosen.push_back(i);
  }
  if (chosen.empty()) run.incomplete.emplace_back("--sanitize had no GPU case to run");
  Progress progress("sanitizing", chosen.size(), true);
  for (const std::size_t i : chosen) {
    const Case& one = plan.cases[i];
    Record& record = run.records[i];
    for (const char* tool : {"memcheck", "racecheck", "synccheck"}) {
      const auto failure = Sanitizer(plan, one, record.choice, tool).first_failure(one.members);
      if (failure) add_failures(plan, one, {*failure}, record);
      // How a vendor's kernel orders its threads is the vendor's affair.
      if (failure || record.peer) break;
    }
    progress.advance(record.id());
  }
}

}  // namespace kg
