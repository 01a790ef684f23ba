// The command lines of `kernelgate` and of a suite.
#pragma once
#include <optional>

#include "driver/selection.h"

namespace kg {

enum class Command : std::uint8_t {
  init,
  list,
  run,
  accept,
  gate,
  diff,
  compare,
  calibrate,
  explain
};

struct Arguments {
  Command command = Command::list;
  Selection selection;
  bool json = false, verbose = false, allow_new_variants = false;
  std::filesystem::path out, baseline, base, head, dump;
  std::string id;
  double explore = 0, seconds = 20;
  std::string against;
  std::vector<std::filesystem::path> against_suites;
  std::optional<double> max_slowdown;  // As a ratio.
};

// Both throw InputError, and return nothing once they have printed help.
std::optional<Arguments> parse_command_line(int argc, char** argv);
// After GoogleTest and Google Benchmark have taken their own flags.
std::optional<Selection> parse_suite_line(int argc, char** argv);

}  // namespace kg
