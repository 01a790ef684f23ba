// A call's real numbers in a variant's formats.
#pragma once
#include "kernels/calibration.h"
#include "models/call.h"

namespace kg::model {

// The grids of a call's integer tensors, as a variant stores them.
struct Encoding {
  Numerics numerics;
  Affine input = {}, output = {};
  std::vector<double> second_scales = {1};
  int second_zero = 0;
  bool rectifies = false;  // Its output saturates at zero, and so does a ReLU's work.
};

// The grids that the model states or else, for an integer variant, those that just cover the call's
// operands and its result `truth`. Nothing if the variant cannot take the stated ones.
std::optional<Encoding> encoding_for(const Call& call, const std::vector<double>& truth,
                                     const Numerics& numerics, bool feeds_only_relu);

Inputs encode(const Call& call, const Encoding& encoding);
std::vector<double> decode(const Tensor& output, const Encoding& encoding);

}  // namespace kg::model
