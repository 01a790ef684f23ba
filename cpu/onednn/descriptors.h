// Our shapes in oneDNN's terms.
#pragma once
#include <oneapi/dnnl/dnnl.hpp>

#include <functional>

#include <kernelgate/ops/conv.h>
#include <kernelgate/ops/matmul.h>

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

template <class T>
constexpr dnnl::memory::data_type type_of() {
  using enum dnnl::memory::data_type;
  return std::array{
      f64, f32, undef, f16, bf16, s32, s8, u8}[static_cast<std::size_t>(format_of<T>())];
}

// Row-major.
dnnl::memory::desc dense(const dnnl::memory::dims& sizes, dnnl::memory::data_type type);

// The geometry that convolution and pooling share.
struct Windows {
  explicit Windows(const ConvShape& shape);

  dnnl::memory::dims input, output, kernel, steps, gaps, leading, trailing;
  dnnl::memory::format_tag layout;
};

const dnnl::engine& engine();

Description describe(const MatMulShape& shape, const Types& types);
Description describe(const ConvShape& shape, const Types& types);

// Why oneDNN has no such primitive, or null.
const char* refusal(const MatMulShape& shape);
const char* refusal(const ConvShape& shape);

}  // namespace kg::onednn
