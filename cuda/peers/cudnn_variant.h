#pragma once
#include <kernelgate/variant.h>

#include "cuda/peers/cudnn_library.h"

namespace kg::cudnn {

// With what all cuDNN peers share.
template <class OpType, class T>
void add_peer(Variant<OpType, T> variant, const char* suffix = "") {
  const Format operands = variant.arithmetic.operands == tf32 ? tf32 : format_of<T>();
  variant.name = (operands == s8 ? "int8" : std::string(name_of(operands))) + "_cudnn" + suffix;
  variant.target = cuda;
  variant.peer = true;
  variant.checks_every_candidate = false;  // Each engine takes long to build, on each shape.
  variant.needs.alignment = 16;
  add_to_registry(erase_types(variant));
}

}  // namespace kg::cudnn
