// The value that a dot product should have, and the error that a correct kernel may add to it.
#pragma once
#include <kernelgate/ops/epilogue.h>

namespace kg {

struct Allowed {
  double value;
  double sigma;
};

// The sums behind one output, in fp64.
struct DotSums {
  double dot;
  double squares;  // Of the products.
  double terms;    // Non-zero products.
};

class DotLimit {
 public:
  // If `exact`, only DotSums::dot is read, and the value is the one stored result allowed.
  DotLimit(const Epilogue& epilogue, const Inputs& inputs, const Numerics& numerics, bool exact);

  Allowed operator()(const DotSums& sums, Index channel) const {
    return numerics_.quantized() ? integer(sums.dot, channel) : real(sums, channel);
  }

 private:
  Allowed real(DotSums sums, Index channel) const;
  Allowed integer(double dot, Index channel) const;

  Epilogue epilogue_;
  Numerics numerics_;
  Quantization q_;
  bool exact_;
  double roundoff_, narrowing_, underflow_;
  std::vector<double> bias_, multipliers_;
};

}  // namespace kg
