#include "cuda/peers/cudnn_operations.h"

namespace kg::cudnn {
namespace {

Node describe(Index id, Format format, const std::vector<Index>& dims,
              const std::vector<Index>& steps, Index alignment) {
  return Node(CUDNN_BACKEND_TENSOR_DESCRIPTOR)
      .set(CUDNN_ATTR_TENSOR_UNIQUE_ID, {id})
      .set(CUDNN_ATTR_TENSOR_DATA_TYPE, CUDNN_TYPE_DATA_TYPE, type_of(format))
      .set(CUDNN_ATTR_TENSOR_DIMENSIONS, dims)
      .set(CUDNN_ATTR_TENSOR_STRIDES, steps)
      .set(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, {alignment});
}

Node row_major(Index id, Format format, const std::vector<Index>& dims) {
  std::vector<Index> steps(dims.size());
  for (std::size_t i = 0; i < dims.size(); ++i) steps[i] = product(std::span(dims).subspan(i + 1));
  return describe(id, format, dims, steps, 16).finalized();
}

// `dims` has the channels second, as cuDNN always lists them.
Node channels_last(Index id, Format format, const std::vector<Index>& dims) {
  std::vector<Index> steps(dims.size(), 1);
  for (std::size_t i = 0; i < dims.size(); ++i) {
    if (i != 1)
      steps[i] = dims[1] * product(std::span(dims).subspan(std::max<std::size_t>(i + 1, 2)));
  }
  return describe(id, format, dims, steps, 16).finalized();
}

Node host_scalar(Index id) {
  return describe(id, f32, {1, 1, 1, 1}, {1, 1, 1, 1}, 4)
      .set(CUDNN_ATTR_TENSOR_IS_BY_VALUE, CUDNN_TYPE_BOOLEAN, std::uint8_t{1})
      .finalized();
}

// `outer`, then a number for each axis. cuDNN needs two axes even in 1-D.
template <class Field>
std::vector<Index> along_axes(const ConvShape& shape, std::vector<Index> outer, Field field) {
  const auto axes = shape.axes();
  for (const Axis& axis : std::span(axes).last(std::max(shape.rank, 2)))
    outer.push_back(std::invoke(field, axis));
  return outer;
}

Node window_of(const ConvShape& s, Format format) {
  // What is left of the last stride goes unused.
  const auto trailing = [&](const Axis& axis) {
    const Index least = s.trailing_pad(axis);
    return axis.pad >= least && axis.pad < least + axis.stride ? axis.pad
                                                               : std::max<Index>(least, 0);
  };
  return Node(CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR)
      .set(CUDNN_ATTR_CONVOLUTION_COMP_TYPE, CUDNN_TYPE_DATA_TYPE,
           format == s8 ? CUDNN_DATA_INT32 : CUDNN_DATA_FLOAT)
      .set(CUDNN_ATTR_CONVOLUTION_CONV_MODE, CUDNN_TYPE_CONVOLUTION_MODE, CUDNN_CROSS_CORRELATION)
      .set(CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, {Index{std::max(s.rank, 2)}})
      .set(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, along_axes(s, {}, &Axis::pad))
      .set(CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, along_axes(s, {}, trailing))
      .set(CUDNN_ATTR_CONVOLUTION_DILATIONS, along_axes(s, {}, &Axis::dilation))
      .set(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, along_axes(s, {}, &Axis::stride))
      .finalized();
}

}  // namespace

const char* refusal(const ConvShape& s) {
  for (const Axis& axis : s.axes()) {
    if (axis.pad < 0 || s.trailing_pad(axis) <= -axis.stride) return "cuDNN does not crop";
  }
  return beyond_32_bits(std::max(product(along_axes(s, {s.batch, s.in_channels}, &Axis::in)),
                                 product(along_axes(s, {s.batch, s.out_channels}, &Axis::out))));
}

// For the next three it compiles a kernel for each shape, which takes too long for a whole sweep.
const char* refusal(const RowShape& s) {
  if (s.columns < 64 || s.columns % 8 != 0) return "cuDNN gets rows from 64, in multiples of 8";
  return beyond_32_bits(s.rows * s.columns);
}

const char* refusal(const UnaryShape& s) {
  if (s.count < 4096 || s.count % 8 != 0) return "cuDNN gets counts from 4,096, in multiples of 8";
  return beyond_32_bits(s.count);
}

const char* refusal(const AttentionShape& s) {
  if (s.depth % 8 != 0 || s.depth > 256) return "cuDNN's heads are multiples of 8, up to 256";
  if (s.keys == 1) return "cuDNN needs more than one key";
  return beyond_32_bits(s.batch * s.heads * std::max(s.queries, s.keys) * s.depth);
}

Node convolution(const ConvShape& s, Format format, float scale) {
  const auto [filters, channels] = s.transposed ? std::pair(s.in_channels, s.out_channels)
                                                : std::pair(s.out_channels, s.in_channels);
  const Node x = channels_last(1, format, along_axes(s, {s.batch, s.in_channels}, &Axis::in));
  const Node w =
      channels_last(2, format, along_axes(s, {filters, channels / s.groups}, &Axis::kernel));
  const Node y = channels_last(3, format, along_axes(s, {s.batch, s.out_channels}, &Axis::out));
  if (s.transposed) {
    return Node(CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR)
        .set(CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DY, x)
        .set(CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_W, w)
        .set(CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DX, y)
        .set(CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_CONV_DESC, window_of(s, format))
        .set(CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_ALPHA, CUDNN_TYPE_FLOAT, scale)
        .set(CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_BETA, CUDNN_TYPE_FLOAT, 0.0F)
        .finalized();
  }
  return Node(CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR)
      .set(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X, x)
      .set(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W, w)
      .set(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y, y)
      .set(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC, window_of(s, format))
      .set(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA, CUDNN_TYPE_FLOAT, scale)
      .set(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_BETA, CUDNN_TYPE_FLOAT, 0.0F)
      .finalized();
}

Node normalization(const RowShape& s, Format format, bool centres) {
  Node node(CUDNN_BACKEND_OPERATION_NORM_FORWARD_DESCRIPTOR);
  node.set(CUDNN_ATTR_OPERATION_NORM_FWD_MODE, CUDNN_TYPE_NORM_MODE,
           centres ? CUDNN_LAYER_NORM : CUDNN_RMS_NORM)
      .set(CUDNN_ATTR_OPERATION_NORM_FWD_PHASE, CUDNN_TYPE_NORM_FWD_PHASE, CUDNN_NORM_FWD_INFERENCE)
      .set(CUDNN_ATTR_OPERATION_NORM_FWD_XDESC, channels_last(1, format, {s.rows, s.columns, 1, 1}))
      .set(CUDNN_ATTR_OPERATION_NORM_FWD_YDESC, channels_last(2, format, {s.rows, s.columns, 1, 1}))
      .set(CUDNN_ATTR_OPERATION_NORM_FWD_EPSILON_DESC, host_scalar(3))
      .set(CUDNN_ATTR_OPERATION_NORM_FWD_SCALE_DESC,
           channels_last(4, format, {1, s.columns, 1, 1}));
  if (centres)
    node.set(CUDNN_ATTR_OPERATION_NORM_FWD_BIAS_DESC,
             channels_last(5, format, {1, s.columns, 1, 1}));
  return node.finalized();
}

Node activation(const UnaryShape& s, Format format, cudnnPointwiseMode_t mode) {
  return Node(CUDNN_BACKEND_OPERATION_POINTWISE_DESCRIPTOR)
      .set(CUDNN_ATTR_OPERATION_POINTWISE_PW_DESCRIPTOR,
           Node(CUDNN_BACKEND_POINTWISE_DESCRIPTOR)
               .set(CUDNN_ATTR_POINTWISE_MODE, CUDNN_TYPE_POINTWISE_MODE, mode)
               .set(CUDNN_ATTR_POINTWISE_MATH_PREC, CUDNN_TYPE_DATA_TYPE, CUDNN_DATA_FLOAT)
               .finalized())
      .set(CUDNN_ATTR_OPERATION_POINTWISE_XDESC, channels_last(1, format, {1, 8, s.count / 8, 1}))
      .set(CUDNN_ATTR_OPERATION_POINTWISE_YDESC, channels_last(2, format, {1, 8, s.count / 8, 1}))
      .finalized();
}

Node attention(const AttentionShape& s, Format format) {
  const std::vector query{s.batch, s.heads, s.queries, s.depth};
  const std::vector key{s.batch, s.kv_heads, s.keys, s.depth};
  return Node(CUDNN_BACKEND_OPERATION_SDPA_FWD_DESCRIPTOR)
      .set(CUDNN_ATTR_OPERATION_SDPA_FWD_QDESC, row_major(1, format, query))
      .set(CUDNN_ATTR_OPERATION_SDPA_FWD_KDESC, row_major(2, format, key))
      .set(CUDNN_ATTR_OPERATION_SDPA_FWD_VDESC, row_major(3, format, key))
      .set(CUDNN_ATTR_OPERATION_SDPA_FWD_ODESC, row_major(4, format, query))
      .set(CUDNN_ATTR_OPERATION_SDPA_FWD_SCALEDESC, host_scalar(5))
      .finalized();
}

}  // namespace kg::cudnn
