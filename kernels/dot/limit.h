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
  double squares;    // Of the products.
  double terms;      // Non-zero products.
  double noise = 0;  // The variance that quantizing the activations adds.
};

// For each element of each row, the variance of quantizing it as the variant declares.
std::vector<double> quantization_noise(std::span<const double> rows, Index depth,
                                       const quantized& activations);

class DotLimit {
 public:
  // If `exact`, only DotSums::dot is read, and the value is the one stored result allowed.
  DotLimit(const Epilogue& epilogue, const Inputs& inputs, const Numerics& numerics, bool exact);

  Allowed operator()(const DotSums& sums, Index channel, Index position) const {
    const double addend = epilogue_.add ? addend_[position] : q_.output_zero;
    return numerics_.quantized() ? integer(sums.dot, channel, addend) : real(sums, channel, addend);
  }

 private:
  Allowed real(DotSums sums, Index channel, double addend) const;
  Allowed integer(double dot, Index channel, double offset) const;

  Epilogue epilogue_;
  Numerics numerics_;
  Quantization q_;
  bool exact_;
  double narrowing_, underflow_;
  std::vector<double> bias_, multipliers_;
  TensorView addend_;
};

}  // namespace kg
