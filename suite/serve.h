// A suite as a worker: the other end of worker.h.
#pragma once
#include <string>

#include <kernelgate/registry.h>

namespace kg {

// Answers requests until the driver hangs up. `build` names the suite's compiler and flags.
void serve(const std::string& build);

// The problem of a request, on the tensors that it names as NAME=FILE. Throws InputError.
std::unique_ptr<Problem> problem_with(const Op& op, const std::string& text,
                                      const std::vector<std::string>& tensors);

// See kReplayFlag.
void replay(std::string request_text);

}  // namespace kg
