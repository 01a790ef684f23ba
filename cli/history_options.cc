#include "cli/history_options.h"

#include <fmt/format.h>

#include "base/table.h"

namespace kg {

void HistoryOptions::add_to(const Options& options) {
  options.value("--store", store, "The history's folder").required();
  options.value("--repo", repository, "The repository that orders commits (default: this one)")
      .existing_folder();
}

History HistoryOptions::read() const {
  History history = read_history(store, Git(repository));
  for (const std::string& message : history.damaged)
    fmt::print(stderr, "kernelgate: skipped {}\n", printable(message));
  return history;
}

}  // namespace kg
