// benchdnn's shape files. This reads their structure; the op reads each descriptor.
#pragma once
#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include <kernelgate/format.h>

namespace kg {

struct ShapeLine {
  std::string text;
  Index batch = 0;     // From --mb, or 0.
  std::string origin;  // file:line

  bool operator==(const ShapeLine&) const = default;
};

struct ShapeList {
  std::vector<ShapeLine> shapes;
  // Options that choose types, layouts or engines, which variants decide here.
  std::set<std::string> ignored_options;
  // Where benchdnn's reading of a descriptor is not the one that it has outside a file.
  std::set<std::string> notes;
};

// Both throw InputError with the file and line. Includes are relative to `path`. `op` decides what
// options mean.
ShapeList read_shape_file(const std::filesystem::path& path, std::string_view op = {});
ShapeList read_shape_text(std::string_view text, const std::filesystem::path& path,
                          std::string_view op = {});

}  // namespace kg
