// Our shapes in oneDNN's terms.
#pragma once
#include <functional>
#include <oneapi/dnnl/dnnl.hpp>

#include "kernels/ops/conv.h"
#include "kernels/ops/matmul.h"

namespace kg::onednn {

struct Types {
  dnnl::memory::data_type input, weights, output;
};

struct Description {
  // As the harness stores them. The primitive is free to choose another layout for its weights.
  dnnl::memory::desc input, weights, bias, output;
  Index channels;
  int channel_mask;  // The weight dimensions that make up the output channel.
  std::function<dnnl::primitive_desc(const dnnl::primitive_attr&)> primitive;
};

const dnnl::engine& engine();

Description describe(const MatMulShape& shape, const Types& types);
Description describe(const ConvShape& shape, const Types& types);

// Why oneDNN has no such primitive, or null.
const char* refusal(const MatMulShape& shape);
const char* refusal(const ConvShape& shape);

}  // namespace kg::onednn
