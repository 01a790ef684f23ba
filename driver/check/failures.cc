#include "driver/check/failures.h"

#include <fmt/format.h>

#include "base/table.h"
#include "driver/check/known_failures.h"

namespace kg {

std::string replay_command(const Selection& selection, const std::filesystem::path& suite,
                           const Record& record, const Failure& failure) {
  std::string command =
      failure.kind == FailureKind::sanitizer
          ? fmt::format("kernelgate run --sanitize --op {} --variant '^{}$' --shape {}", record.op,
                        record.variant, shell_word(failure.problem))
          : "kernelgate explain " +
                shell_word(fmt::format("{}/{}/{}", record.op, record.variant, failure.problem));
  if (!selection.suites.empty()) command += " --suite " + shell_word(suite.string());
  if (!selection.config.empty()) command += " --config " + shell_word(selection.config.string());
  for (const std::string& tensor : selection.tensors_as_typed)
    command += " --tensor " + shell_word(tensor);
  if (selection.seed != 0) command += fmt::format(" --seed {}", selection.seed);
  if (selection.threads != 1) command += fmt::format(" --threads {}", selection.threads);
  if (failure.candidate != 0 && failure.kind != FailureKind::sanitizer)
    command += fmt::format(" --candidate {}", failure.candidate);
  return command;
}

void add_failures(const Plan& plan, const Case& test_case, const std::vector<Failure>& failures,
                  Record& record) {
  for (Failure failure : failures) {
    if (failure.kind == FailureKind::unavailable) {
      if (record.is_failure()) continue;
      record.status = Status::unavailable;
      record.reason = failure.message;
      continue;
    }
    if (failure.problem.empty()) failure.problem = test_case.members.front().text;
    const KnownFailure* known = excuse_for(plan.config, record, failure);
    failure.known = known != nullptr;
    failure.replay = replay_command(plan.selection, plan.suites[test_case.suite].path,
                                    test_case.record, failure);
    const Status status = failure.known            ? Status::known_failure
                          : is_fatal(failure.kind) ? Status::crashed
                                                   : Status::failed;
    const bool outranks =
        record.status == Status::ok ||
        (!failure.known && record.status != Status::crashed && record.status != status);
    if (outranks) {
      record.status = status;
      record.reason = known != nullptr ? known->reason : failure.text();
    }
    record.accuracy.failures.push_back(std::move(failure));
  }
}

}  // namespace kg
