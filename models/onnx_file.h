// Reading ONNX, through its own library. Everything here throws InputError, naming the file.
#pragma once
#include <filesystem>

#include "models/graph.h"

namespace kg::model {

// Whether its extension is that of a model: .onnx, .onnxtxt, .onnxtext, .txt or .json.
bool is_model_file(const std::filesystem::path& path);

// Binary unless its extension says otherwise. The nodes are sorted, and all their ops are known.
Graph read_model(const std::filesystem::path& path);
// ONNX's text syntax or JSON, by way of the binary form.
Graph parse_model(const std::string& text);

// A TensorProto, as in .pb files.
Value read_tensor(const std::filesystem::path& path);

}  // namespace kg::model
