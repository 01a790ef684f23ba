// Searching for mixes of precisions on a model of their time and noise.
#pragma once
#include <string>
#include <vector>

#include <kernelgate/format.h>

namespace kg::model {

struct Option {
  std::string precision;
  double time = 0;
  double noise = 0;  // What it adds to the output's, as a power.
};

// It costs `time` if its ends differ in precision. An end of -1 is the graph's edge, in fp32.
struct Edge {
  Index from, to;
  double time;
  bool is_fusion = false;  // In int8 both ends are one kernel, so both or neither must be in it.
};

struct MixModel {
  std::vector<std::vector<Option>> layers;  // Each has at least one.
  std::vector<Edge> edges;
};

struct Mix {
  std::vector<std::size_t> choices;
  double time = 0, noise = 0;
};

// Mixes that no other that was found beats on both counts, fastest first.
std::vector<Mix> frontier_of(const MixModel& model);

}  // namespace kg::model
