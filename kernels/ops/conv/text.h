// benchdnn's notation for conv and deconv, with our attributes for padding and epilogues.
#pragma once
#include <cstdint>
#include <string>
#include <vector>

#include <kernelgate/ops/pool.h>

namespace kg {

ConvShape parse_conv(Descriptor& descriptor, bool transposed);
// The same with no groups, output channels or epilogue, and with the attributes `global` and
// `ceil`. The kind is left to the caller.
PoolShape parse_pooling(Descriptor& descriptor);

// benchdnn's `ip`: a fully connected layer, whose image is flattened into its inputs.
struct InnerProduct {
  Index batch, inputs, outputs;
};
InnerProduct parse_inner_product(std::string_view body);

std::string conv_text(const ConvShape& shape);
std::string axes_text(const ConvShape& shape);

// The output size for the axis's leading padding and `trailing`. Below 1 if nothing is left.
Index output_size(const Axis& axis, Index trailing, bool transposed);

}  // namespace kg
