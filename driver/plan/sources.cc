#include "driver/plan/sources.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <kernelgate/descriptor.h>
#include <kernelgate/error.h>

#include "results/format/record.h"
#include "results/gate/scope.h"
#include "workloads/workloads.h"

namespace kg {
namespace {

std::vector<ShapeLine> shapes_in(const std::filesystem::path& path, const std::string& op,
                                 std::vector<std::string>& notes) {
  ShapeList list = read_shape_file(path, op);
  for (const std::string& note : list.notes) notes.push_back(path.string() + ": " + note);
  if (list.shapes.empty()) notes.push_back(path.string() + " holds no shape");
  if (!list.ignored_options.empty()) {
    notes.push_back(fmt::format("{}: ignored {}, which choose types, layouts or how benchdnn runs",
                                path.string(), fmt::join(list.ignored_options, ", ")));
  }
  return std::move(list.shapes);
}

// A workload of the configuration adds to a built-in one of the same name.
void add_workload(const std::string& name, const Config& config, std::vector<Source>& sources,
                  std::vector<std::string>& notes) {
  if (name == kEdges) return sources.push_back({kEdges, "", {}});
  std::set<std::string_view> names{kEdges};
  for (const WorkloadFile& file : workload_files()) {
    names.insert(file.workload);
    if (file.workload != name) continue;
    sources.push_back(
        {name, std::string(file.op),
         read_shape_text(file.text, fmt::format("{}/{}.txt", name, file.op), file.op).shapes});
  }
  for (const WorkloadPart& part : config.workload_parts) {
    names.insert(part.workload);
    if (part.workload != name) continue;
    sources.push_back({name, part.op,
                       part.file.empty() ? part.shapes : shapes_in(part.file, part.op, notes),
                       part.origin});
  }
  if (!names.contains(name)) {
    throw InputError(
        fmt::format("unknown workload '{}'; there are {}", name, fmt::join(names, ", ")));
  }
}

}  // namespace

std::vector<Source> sources_of(const Selection& selection, const Config& config,
                               std::vector<std::string>& notes) {
  const bool has_shapes = !selection.shapes.empty() || !selection.shape_files.empty();
  if (has_shapes && selection.ops.size() != 1) {
    throw InputError(
        "--shape and --shapes need exactly one --op, since a shape does not name its op");
  }
  if (!selection.tensors.empty() &&
      (selection.shapes.size() != 1 || !selection.shape_files.empty() ||
       !selection.workloads.empty() || !selection.layers.empty())) {
    throw InputError("--tensor needs one --op and one --shape, and no other shapes");
  }
  if (!selection.tensors.empty() && selection.ops.front() == "softmax" &&
      Descriptor(selection.shapes.front()).take_value("axis")) {
    throw InputError(
        "--tensor takes softmax along the last axis: move it there in the array, and leave out "
        "axis=");
  }
  std::vector<std::string> workloads = selection.workloads;
  if (selection.takes_default_workloads()) workloads = config.workloads;

  std::vector<Source> sources;
  for (const std::string& name : workloads) add_workload(lower_case(name), config, sources, notes);
  for (const ModelLayer& layer : selection.layers) {
    sources.push_back({file_workload("layers", layer.model, config.folder()) + layer.dims,
                       layer.op,
                       {{layer.shape, 0, layer.origin}}});
  }
  for (const auto& path : selection.shape_files) {
    const std::string& op = selection.ops.front();
    sources.push_back(
        {file_workload("file", path, config.folder()), op, shapes_in(path, op, notes)});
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
