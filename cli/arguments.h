// The command lines of `kernelgate` and of a suite.
#pragma once
#include <optional>

#include "driver/selection.h"
#include "models/command/options.h"

namespace kg {

struct Arguments {
  std::string command;
  Selection selection;
  model::ModelOptions model;
  bool json = false, verbose = false, allow_new_variants = false, only_time = false, gates = false;
  bool allow_shard = false, all = false, no_build = false, if_present = false;
  std::filesystem::path out, html, markdown, junit, csv;
  std::filesystem::path baseline, base, head, dump, store, site, repository = ".";
  std::vector<std::filesystem::path> files, against_suites;
  std::string id, against, good, bad, commit, branch, remote = "origin";
  std::optional<std::string> commit_url;
  double explore = 0, seconds = 20;
  bool builds = false;  // It starts by running the configured `build`.
};

// Both throw InputError, and return nothing once they have printed help.
std::optional<Arguments> parse_command_line(int argc, char** argv);
// After GoogleTest and Google Benchmark have taken their own flags.
std::optional<Selection> parse_suite_line(int argc, char** argv);

}  // namespace kg
