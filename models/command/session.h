// What `model compare` and `model plan` share: a graph with its inputs, and the suites.
#pragma once
#include "models/command/options.h"
#include "models/command/worker_backend.h"
#include "models/lockstep.h"

namespace kg::model {

class Session {
 public:
  // Throws InputError.
  Session(const ModelOptions& chosen, WorkerBackend& workers);

  std::vector<Mode> modes_of(const std::string& backend_name) const {
    return model::modes_of(backend, backend_name, options.precisions);
  }
  Evaluation run(const std::vector<Mode>& modes, Effort effort, const std::string& activity) const;

  // What it costs to change the format of a tensor: the time of the mode's quantize variant or,
  // where there is none, of a copy. 0 if nothing is timed.
  double conversion_ns(const Mode& mode, Index elements);

  const ModelOptions& options;
  WorkerBackend& backend;
  Graph graph;
  Tensors inputs;
  std::string name;  // The file's stem, with what else makes it another problem.
  std::uint64_t inputs_digest = 0;

 private:
  std::map<std::pair<const AvailableVariant*, Index>, double> conversions_;
};

}  // namespace kg::model
