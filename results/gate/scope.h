#pragma once
#include <filesystem>
#include <regex>
#include <set>
#include <string>

#include "results/format/run_file.h"

namespace kg {

// Throws InputError, which cites `origin`.
std::regex parse_pattern(const std::string& pattern, std::string_view origin);

// The workload that a file is, such as "file:./shapes/bert.txt", by its path from the project's
// folder. Empty for a pipe, whose name says nothing of its contents.
std::string file_workload(std::string_view kind, const std::filesystem::path& file,
                          const std::filesystem::path& project);

// Which lines of a baseline a run was asked to reproduce.
class Coverage {
 public:
  Coverage(const Run& run, const Run& baseline);

  // By the selection alone.
  bool chose(const Record& line) const;
  // Among its cases, or among the variants that it left out, if the suites still had that variant.
  bool would_list_variant_of(const Record& line) const;
  // Whether the run speaks for all that this workload of the line holds.
  bool chose_workload(const Record& line, const std::string& workload) const;
  // The run took the default workloads, which held the line when it was accepted and no longer do.
  bool dropped(const Record& line) const;
  // Whether the line's hardware architecture was present.
  bool could_run(const Record& line) const;

 private:
  bool chose_suite_and_op_of(const Record& line) const;
  bool is_bare_name_of_a_chosen_file(const std::string& workload) const;

  const Run& run_;
  std::regex variants_;
  std::set<std::string> ids_, suites_, elsewhere_;
  std::set<std::pair<std::string, std::string>> problems_;
};

// The name of the config whose default workloads held the line. Lines that do not say are taken to
// be of `config` if they are edge sweeps.
std::string default_owner(const Record& line, const std::string& config);

}  // namespace kg
