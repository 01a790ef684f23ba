// Which cases a command works on, and how it runs them.
#pragma once
#include <filesystem>
#include <string>
#include <vector>

#include "kernels/format.h"

namespace kg {

struct ModelLayer {
  std::string workload, op, shape, origin;
};

struct Selection {
  std::filesystem::path config = {};
  std::vector<std::filesystem::path> suites = {};
  std::vector<std::string> ops = {};
  std::string variants = {};  // A regular expression.
  std::vector<std::string> workloads = {};
  std::vector<std::filesystem::path> shape_files = {};
  std::vector<std::string> shapes = {};
  std::vector<ModelLayer> layers = {};    // Of the workloads that are models.
  std::vector<std::string> tensors = {};  // NAME=FILE.npy, for the one shape.
  Index batch = 0;

  Index shard = 0, shards = 0;  // 0 for the whole.
  int threads = 1;
  Index seed = 0;
  bool no_timing = false, cold = false, strict = false, sanitize = false;
  bool timed_only = false;  // Leaves out edge sweeps.
  bool is_base = false;     // The suites are an older build, which may lack ops and descriptors.
  double timeout = 0;       // Seconds for one step of a kernel; 0 to scale it with the problem.
};

}  // namespace kg
