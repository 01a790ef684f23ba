// The format in which a mode holds each tensor, and so the conversions that it would need.
#pragma once
#include "models/lockstep.h"

namespace kg::model {

class TensorPrecisions {
 public:
  explicit TensorPrecisions(const Graph& graph) {
    for (const Port& port : graph.inputs) {
      if (is_float(port.type) || is_byte(port.type))
        held_[port.name] = {is_byte(port.type) ? "int8" : "f32"};
    }
  }

  // Of all that it reads, apart from constants and indices.
  bool are_all_in(const Node& node, const std::string& precision) const {
    return std::ranges::all_of(node.inputs, [&](const std::string& name) {
      return !held_.contains(name) || held_.at(name).precision == precision;
    });
  }
  bool is_rectified(const std::string& name) const {
    return held_.contains(name) && held_.at(name).is_rectified;
  }

  std::vector<Link> read(const std::vector<std::string>& names, const std::vector<Shared>& values,
                         const std::string& precision) {
    std::vector<Link> links;
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (!held_.contains(names[i]) || values[i]->dims.empty()) continue;
      Held& held = held_[names[i]];
      links.push_back({held.from, values[i]->size(),
                       held.precision != precision && held.copies.insert(precision).second});
    }
    return links;
  }

  void make(const std::string& name, const std::string& precision, Index layer, bool is_rectified) {
    held_[name] = {precision, layer, is_rectified};
  }
  void pass_on(const std::string& from, const std::string& to) {
    if (held_.contains(from)) held_[to] = {held_[from].precision, held_[from].from};
  }

 private:
  struct Held {
    std::string precision;
    Index from = -1;
    bool is_rectified = false;
    std::set<std::string> copies = {};
  };

  std::map<std::string, Held> held_;
};

}  // namespace kg::model
