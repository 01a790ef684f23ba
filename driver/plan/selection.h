// Which cases a command works on, and how it runs them.
#pragma once
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <kernelgate/format.h>

namespace kg {

struct ModelLayer {
  std::filesystem::path model;
  std::string dims;  // The sizes given for it, each as ",NAME=N".
  std::string op, shape, origin;
};

// Where suites run, if not as the command does.
struct Surroundings {
  std::filesystem::path folder = {};
  std::vector<std::string> environment = {};  // NAME=VALUE
};

struct Selection {
  std::filesystem::path config = {};
  std::vector<std::filesystem::path> suites = {};
  std::vector<std::string> ops = {};
  std::string variants = {};  // A regular expression.
  std::vector<std::string> workloads = {};
  std::vector<std::filesystem::path> shape_files = {};
  std::vector<std::string> shapes = {};
  std::vector<ModelLayer> layers = {};             // Of the workloads that are models.
  std::vector<std::string> tensors = {};           // NAME=FILE.npy, for the one shape.
  std::vector<std::string> tensors_as_typed = {};  // With the archives that some of those are from.
  Index batch = 0;

  Index shard = 0, shards = 0;  // 0 for the whole.
  int threads = 1;
  Index seed = 0;
  bool no_timing = false, cold = false, strict = false, sanitize = false;
  bool one_draw = false;    // Of each probe, which is too few to judge drift by.
  bool timed_only = false;  // Leaves out edge sweeps.
  bool is_base = false;     // The suites are an older build, which may lack ops and descriptors.
  double timeout = 0;       // Seconds for one step of a kernel; 0 to scale it with the problem.
  std::optional<double> max_slowdown = {};  // As a ratio.
  std::optional<int> candidate = {};        // Of autotuning: this one alone, in place of all.
  Surroundings surroundings = {};

  bool takes_default_workloads() const {
    return workloads.empty() && shapes.empty() && shape_files.empty() && layers.empty();
  }
};

}  // namespace kg
