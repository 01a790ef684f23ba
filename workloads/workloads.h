// The named shape lists in workloads/NAME/OP.txt, compiled in.
#pragma once
#include <span>
#include <string_view>

namespace kg {

struct WorkloadFile {
  std::string_view workload, op, text;
};

std::span<const WorkloadFile> workload_files();

}  // namespace kg
