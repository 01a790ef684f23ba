// Where a model's calls run.
#pragma once
#include "accuracy/check/run_layer.h"

namespace kg::model {

// A variant that can run on this machine.
struct AvailableVariant {
  std::string op, name, target;
  Numerics numerics;
  bool peer = false;
  std::size_t suite = 0;
  std::string suite_name = {};
};

enum class Effort : std::uint8_t { output, judged, timed };

struct Response : LayerResult {
  std::vector<double> samples_ns = {};
};

class Backend {
 public:
  virtual ~Backend() = default;

  virtual const std::vector<AvailableVariant>& available_variants() const = 0;
  virtual bool takes(const AvailableVariant& available, const Problem& problem) = 0;
  // A kernel that throws or crashes gives a failure and no output.
  virtual Response run(const AvailableVariant& available, const Problem& problem, Inputs inputs,
                       Effort effort) = 0;
};

// This program's own variants, in this process. It does not time.
std::unique_ptr<Backend> local_backend();

}  // namespace kg::model
