#pragma once
#include <kernelgate/ops/conv.h>

#include "models/ops/table.h"

namespace kg::model {

struct Window {
  ConvShape shape;  // With the input's channels on both sides.
  Dims trailing;    // The pads that the node states, which a rounded-up output can pass.

  std::vector<Axis> axes() const;
  // From a result in our layout, with the channels last.
  Value output(Type type, std::vector<double> values) const;
};

// From the node's strides, dilations and padding. Throws InputError.
Window window_of(const Step& step, const Value& x, const Dims& kernel, bool transposed);

}  // namespace kg::model
