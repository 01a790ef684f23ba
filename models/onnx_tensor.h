#pragma once
#include <filesystem>

#include "models/value.h"

namespace onnx {
class TensorProto;
}

namespace kg::model {

// External data must lie within `folder`. Throws InputError.
Value value_of(const onnx::TensorProto& tensor, const std::filesystem::path& folder);

}  // namespace kg::model
