#pragma once
#include <filesystem>
#include <string>
#include <vector>

namespace kg::model {

// As on the command line.
struct ModelOptions {
  std::filesystem::path file = {};
  std::vector<std::string> inputs = {}, dims = {}, precisions = {}, backends = {};
  std::string stop_at = {}, against = {};
  std::filesystem::path plan = {}, dump = {};
  double min_snr_db = 0;

  // The empty name stands for all variants.
  std::vector<std::string> backend_names() const {
    return backends.empty() ? std::vector<std::string>{""} : backends;
  }
};

}  // namespace kg::model
