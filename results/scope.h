#pragma once
#include <regex>
#include <set>
#include <string>

#include "results/run_file.h"

namespace kg {

// Throws InputError, which cites `origin`.
std::regex parse_pattern(const std::string& pattern, std::string_view origin);

// Which lines of a baseline a run was asked to reproduce.
class Coverage {
 public:
  Coverage(const Run& run, const Run& baseline);

  // By the selection alone.
  bool chose(const Record& line) const;
  // Whether the line's hardware architecture was present.
  bool could_run(const Record& line) const;

 private:
  const Run& run_;
  std::regex variants_;
  std::set<std::string> ids_, suites_, elsewhere_;
};

}  // namespace kg
