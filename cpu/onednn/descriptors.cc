#include "cpu/onednn/descriptors.h"

#include <numeric>

namespace kg::onednn {
namespace {

using Desc = dnnl::memory::desc;
using Dims = dnnl::memory::dims;
using Tag = dnnl::memory::format_tag;
using Type = dnnl::memory::data_type;

Desc any_layout(const Desc& desc) { return {desc.get_dims(), desc.get_data_type(), Tag::any}; }

Desc matrices(Dims dims, Index rows, Index columns, bool transposed, Index pitch, Type type) {
  Dims steps(dims.size());
  Index step = (transposed ? columns : rows) * pitch;
  for (Index dim = std::ssize(dims) - 1; dim >= 0; step *= dims[dim--]) steps[dim] = step;
  dims.insert(dims.end(), {rows, columns});
  steps.insert(steps.end(), {transposed ? 1 : pitch, transposed ? pitch : 1});
  return {dims, type, steps};
}

}  // namespace

const dnnl::engine& engine() {
  static const dnnl::engine cpu = [] {
    // With the cache on, the order in which next_impl offers implementations depends on what ran
    // before, and an autotuned choice would replay as another.
    dnnl::set_primitive_cache_capacity(0);
    return dnnl::engine(dnnl::engine::kind::cpu, 0);
  }();
  return cpu;
}

Description describe(const MatMulShape& s, const Types& types) {
  const Desc a = matrices(s.a_batch, s.m, s.k, s.transpose_a, s.lda, types.input);
  const Desc b = matrices(s.b_batch, s.k, s.n, s.transpose_b, s.ldb, types.weights);
  const Desc c = matrices(s.c_batch(), s.m, s.n, false, s.ldc, types.output);
  const Desc bias =
      s.epilogue.bias ? matrices(Dims(s.a_batch.size(), 1), 1, s.n, false, s.n, Type::f32) : Desc();
  return {a,
          b,
          bias,
          c,
          s.n,
          1 << (s.a_batch.size() + 1),
          [=](const dnnl::primitive_attr& attributes) -> dnnl::primitive_desc {
            return dnnl::matmul::primitive_desc(engine(), a, any_layout(b), bias, c, attributes);
          }};
}

Desc dense(const Dims& sizes, Type type) {
  Dims steps(sizes.size());
  std::exclusive_scan(sizes.rbegin(), sizes.rend(), steps.rbegin(), Index{1}, std::multiplies());
  return {sizes, type, steps};
}

Windows::Windows(const ConvShape& s)
    : input{s.batch, s.in_channels},
      output{s.batch, s.out_channels},
      layout(std::array{Tag::nwc, Tag::nhwc, Tag::ndhwc}[s.rank - 1]) {
  const auto axes = s.axes();
  for (const Axis& axis : std::span(axes).last(s.rank)) {
    input.push_back(axis.in);
    output.push_back(axis.out);
    kernel.push_back(axis.kernel);
    steps.push_back(axis.stride);
    gaps.push_back(axis.dilation - 1);
    leading.push_back(axis.pad);
    trailing.push_back(s.trailing_pad(axis));
  }
}

Description describe(const ConvShape& s, const Types& types) {
  const bool grouped = s.groups > 1;
  const Windows windows(s);
  Dims w{s.out_channels / s.groups, s.in_channels / s.groups};
  if (grouped) w.insert(w.begin(), s.groups);
  w.insert(w.end(), windows.kernel.begin(), windows.kernel.end());
  const Tag image = windows.layout;
  // Grouped filters are [group, out, taps..., in].
  const Tag filter = grouped ? std::array{Tag::gowi, Tag::gohwi, Tag::godhwi}[s.rank - 1] : image;
  const Desc input(windows.input, types.input, image);
  const Desc weights(w, types.weights, filter);
  const Desc output(windows.output, types.output, image);
  const Desc bias = s.epilogue.bias ? Desc({s.out_channels}, Type::f32, Tag::a) : Desc();
  return {input,
          weights,
          bias,
          output,
          s.out_channels,
          grouped ? 3 : 1,
          [=](const dnnl::primitive_attr& attributes) -> dnnl::primitive_desc {
            constexpr auto kInference = dnnl::prop_kind::forward_inference;
            if (s.transposed) {
              return dnnl::deconvolution_forward::primitive_desc(
                  engine(), kInference, dnnl::algorithm::deconvolution_direct, input,
                  any_layout(weights), bias, output, windows.steps, windows.gaps, windows.leading,
                  windows.trailing, attributes);
            }
            return dnnl::convolution_forward::primitive_desc(
                engine(), kInference, dnnl::algorithm::convolution_direct, input,
                any_layout(weights), bias, output, windows.steps, windows.gaps, windows.leading,
                windows.trailing, attributes);
          }};
}

const char* refusal(const MatMulShape&) { return nullptr; }

const char* refusal(const ConvShape& shape) {
  for (const Axis& axis : shape.axes()) {
    if (axis.pad < 0 || shape.trailing_pad(axis) + axis.stride <= 0) {
      return "oneDNN takes no negative padding beyond what the stride skips";
    }
  }
  return nullptr;
}

}  // namespace kg::onednn
