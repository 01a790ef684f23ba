// A call's real numbers in a variant's formats.
#pragma once
#include "kernels/core/stored_inputs.h"
#include "models/call.h"

namespace kg::model {

// The encodings of a call's tensors, as one variant stores them.
struct CallEncodings : Encodings {
  Numerics numerics = {};
  bool rectifies = false;  // Its output saturates at zero, and so does a ReLU's work.
};

// Those that the model states or else, for an integer variant, those that just cover the call's
// operands and its result `truth`. Nothing if the variant cannot take the stated ones.
std::optional<CallEncodings> encodings_for(const Call& call, const std::vector<double>& truth,
                                           const Numerics& numerics, bool feeds_only_relu);

Inputs encode(const Call& call, const CallEncodings& encodings);

}  // namespace kg::model
