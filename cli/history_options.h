// What the commands on a history share.
#pragma once
#include "base/options.h"
#include "history/history.h"

namespace kg {

struct HistoryOptions {
  std::filesystem::path store, repository = ".";

  void add_to(const Options& options);
  // Names on standard error the files that it had to skip.
  History read() const;
};

}  // namespace kg
