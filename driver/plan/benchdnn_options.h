// What the options of a benchdnn file make of the descriptors that follow them.
#pragma once
#include <set>
#include <string>
#include <vector>

#include "driver/plan/shape_file.h"

namespace kg {

// Names and values are in lower case. `origin` is the file and line that an InputError cites.
class BenchdnnOptions {
 public:
  explicit BenchdnnOptions(std::string_view op) : op_(op) {}

  // False for an option that does not choose a problem, or chooses one that no op here has.
  bool set(std::string_view name, std::string_view value, const std::string& origin);

  // One for each combination of the options' values, with those as attributes.
  std::vector<ShapeLine> shapes_for(const std::string& descriptor, const std::string& origin,
                                    std::set<std::string>& notes) const;

 private:
  bool set_directions(std::string_view value);
  bool set_algorithms(std::string_view value);
  std::vector<std::string> bias_attributes(const std::string& descriptor,
                                           const std::string& origin) const;
  std::vector<std::string> axis_attributes(const std::string& descriptor,
                                           std::set<std::string>& notes) const;

  std::string op_;
  std::vector<Index> batches_{0};
  std::vector<std::string> poolings_{""};
  std::vector<std::string> axes_;
  // Whether each of the listed directions, and of the bias's types, has a bias.
  std::set<bool> bias_by_direction_{false}, bias_by_type_{false};
  std::vector<Index> bias_masks_;
};

// Whether an option leaves the mathematics of the problems as their descriptors give it.
bool is_harmless_option(std::string_view name, std::string_view value);

}  // namespace kg
