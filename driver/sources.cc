#include "driver/sources.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "driver/workloads.h"
#include "kernels/descriptor.h"
#include "kernels/error.h"
#include "kernels/record.h"

namespace kg {
namespace {

void add_workload(const std::string& name, std::vector<Source>& sources) {
  if (name == kEdges) return sources.push_back({kEdges, "", {}});
  std::set<std::string_view> names{kEdges};
  for (const WorkloadFile& file : workload_files()) {
    names.insert(file.workload);
    if (file.workload != name) continue;
    sources.push_back({name, std::string(file.op),
                       read_shape_text(file.text, fmt::format("{}/{}.txt", name, file.op)).shapes});
  }
  if (!names.contains(name)) {
    throw InputError(
        fmt::format("unknown workload '{}'; there are {}", name, fmt::join(names, ", ")));
  }
}

}  // namespace

std::vector<Source> sources_of(const Selection& selection, std::vector<std::string>& notes) {
  const bool has_shapes = !selection.shapes.empty() || !selection.shape_files.empty();
  if (has_shapes && selection.ops.size() != 1) {
    throw InputError(
        "--shape and --shapes need exactly one --op, since a shape does not name its op");
  }
  std::vector<std::string> workloads = selection.workloads;
  if (workloads.empty() && !has_shapes) workloads = {kEdges, "smoke"};

  std::vector<Source> sources;
  for (const std::string& name : workloads) add_workload(lower_case(name), sources);
  for (const auto& path : selection.shape_files) {
    ShapeList list = read_shape_file(path);
    if (list.shapes.empty()) notes.push_back(path.string() + " holds no shape");
    if (!list.ignored_options.empty()) {
      notes.push_back(fmt::format("{}: ignored {}, since variants and descriptors decide that",
                                  path.string(), fmt::join(list.ignored_options, ", ")));
    }
    sources.push_back(
        {"file:" + path.filename().string(), selection.ops.front(), std::move(list.shapes)});
  }
  for (const std::string& text : selection.shapes) {
    sources.push_back({"", selection.ops.front(), {{text, 0, "--shape"}}});
  }
  for (Source& source : sources) {
    if (selection.batch == 0 || source.workload == kEdges) continue;
    for (ShapeLine& shape : source.shapes) shape.batch = selection.batch;
    if (!source.workload.empty()) source.workload += fmt::format(",batch={}", selection.batch);
  }
  return sources;
}

}  // namespace kg
