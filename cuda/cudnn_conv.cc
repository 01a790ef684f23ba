// cuDNN as the fp16 conv and deconv peer: channels last, fp32 sums, and the fastest of its
// deterministic direct algorithms. Winograd and FFT would need other declarations.
#include <cudnn.h>
#include <fmt/format.h>

#include <memory>

#include "cuda/cuda_device.h"
#include "cuda/cudnn_filter.h"

namespace kg {
namespace {

void check(cudnnStatus_t status) {
  if (status != CUDNN_STATUS_SUCCESS)
    throw std::runtime_error(fmt::format("cuDNN: {}", cudnnGetErrorString(status)));
}

cudnnHandle_t library() {
  static cudnnHandle_t handle = nullptr;
  if (handle == nullptr) check(cudnnCreate(&handle));
  return handle;
}

template <class Struct>
using Owned = std::unique_ptr<Struct, cudnnStatus_t (*)(Struct*)>;

template <class Struct>
Owned<Struct> make(cudnnStatus_t (*create)(Struct**), cudnnStatus_t (*destroy)(Struct*)) {
  Struct* descriptor = nullptr;
  check(create(&descriptor));
  return {descriptor, destroy};
}

// `outer`, then one field of each axis. cuDNN needs two axes even in 1-D.
std::vector<int> list(const ConvShape& shape, std::initializer_list<Index> outer,
                      Index Axis::* field) {
  std::vector<int> values;
  for (const Index value : outer) values.push_back(static_cast<int>(value));
  const auto axes = shape.axes();
  for (const Axis& axis : std::span(axes).last(std::max(shape.rank, 2)))
    values.push_back(static_cast<int>(axis.*field));
  return values;
}

Owned<cudnnTensorStruct> image(const std::vector<int>& dims) {
  auto tensor = make(cudnnCreateTensorDescriptor, cudnnDestroyTensorDescriptor);
  check(cudnnSetTensorNdDescriptorEx(tensor.get(), CUDNN_TENSOR_NHWC, CUDNN_DATA_HALF,
                                     static_cast<int>(dims.size()), dims.data()));
  return tensor;
}

class Call {
 public:
  Call(const ConvShape& s, const Half* weights, Context& context)
      : transposed_(s.transposed),
        x_(image(list(s, {s.batch, s.in_channels}, &Axis::in))),
        y_(image(list(s, {s.batch, s.out_channels}, &Axis::out))),
        weights_(s.transposed ? repack(s, weights, context) : weights) {
    check(cudnnSetStream(library(), stream_of(context)));
    const auto [filters, channels] = s.transposed ? std::pair(s.in_channels, s.out_channels)
                                                  : std::pair(s.out_channels, s.in_channels);
    const std::vector<int> dims = list(s, {filters, channels / s.groups}, &Axis::kernel);
    check(cudnnSetFilterNdDescriptor(filter_.get(), CUDNN_DATA_HALF, CUDNN_TENSOR_NHWC,
                                     static_cast<int>(dims.size()), dims.data()));
    check(cudnnSetConvolutionNdDescriptor(
        convolution_.get(), std::max(s.rank, 2), list(s, {}, &Axis::pad).data(),
        list(s, {}, &Axis::stride).data(), list(s, {}, &Axis::dilation).data(),
        CUDNN_CROSS_CORRELATION, CUDNN_DATA_FLOAT));
    check(cudnnSetConvolutionGroupCount(convolution_.get(), static_cast<int>(s.groups)));
    check(cudnnSetConvolutionMathType(convolution_.get(), CUDNN_TENSOR_OP_MATH));
    choose_algorithm(context);
  }

  void run(const Half* x, Half* y) {
    const float one = 1;
    const float zero = 0;
    if (transposed_) {
      check(cudnnConvolutionBackwardData(
          library(), &one, filter_.get(), weights_, x_.get(), x, convolution_.get(),
          static_cast<cudnnConvolutionBwdDataAlgo_t>(chosen_.algorithm), workspace_,
          chosen_.workspace, &zero, y_.get(), y));
    } else {
      check(cudnnConvolutionForward(library(), &one, x_.get(), x, filter_.get(), weights_,
                                    convolution_.get(),
                                    static_cast<cudnnConvolutionFwdAlgo_t>(chosen_.algorithm),
                                    workspace_, chosen_.workspace, &zero, y_.get(), y));
    }
  }

 private:
  struct Offer {
    int algorithm = 0;
    std::size_t workspace = 0;
  };

  static const Half* repack(const ConvShape& s, const Half* weights, Context& context) {
    std::vector<Half> host(s.out_channels * s.taps() * (s.in_channels / s.groups));
    const Index bytes = std::ssize(host) * Index{sizeof(Half)};
    context.device().download(host.data(), weights, bytes);
    auto* packed = context.allocate<Half>(std::ssize(host));
    context.device().upload(packed, backward_filter(s, host).data(), bytes);
    return packed;
  }

  // Asking for an algorithm's workspace also says whether it takes this problem.
  void choose_algorithm(Context& context) {
    std::vector<Offer> offers;
    std::size_t bytes = 0;
    if (transposed_) {
      // Algorithm 0 adds with atomics, so it serves only where the other does not.
      for (const auto algorithm :
           {CUDNN_CONVOLUTION_BWD_DATA_ALGO_1, CUDNN_CONVOLUTION_BWD_DATA_ALGO_0}) {
        if (offers.empty() && cudnnGetConvolutionBackwardDataWorkspaceSize(
                                  library(), filter_.get(), x_.get(), convolution_.get(), y_.get(),
                                  algorithm, &bytes) == CUDNN_STATUS_SUCCESS) {
          offers.push_back({algorithm, bytes});
        }
      }
    } else {
      for (const auto algorithm : {CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_PRECOMP_GEMM,
                                   CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_GEMM}) {
        if (cudnnGetConvolutionForwardWorkspaceSize(library(), x_.get(), filter_.get(),
                                                    convolution_.get(), y_.get(), algorithm,
                                                    &bytes) == CUDNN_STATUS_SUCCESS) {
          offers.push_back({algorithm, bytes});
        }
      }
    }
    chosen_ = offers.at(context.choose(static_cast<int>(offers.size())));
    workspace_ = context.workspace<char>(static_cast<Index>(chosen_.workspace));
  }

  bool transposed_;
  Owned<cudnnTensorStruct> x_, y_;
  const Half* weights_;
  Owned<cudnnFilterStruct> filter_ =
      make(cudnnCreateFilterDescriptor, cudnnDestroyFilterDescriptor);
  Owned<cudnnConvolutionStruct> convolution_ =
      make(cudnnCreateConvolutionDescriptor, cudnnDestroyConvolutionDescriptor);
  Offer chosen_;
  void* workspace_ = nullptr;
};

const char* refusal(const ConvShape& shape) {
  Index inputs = shape.batch * shape.in_channels;
  Index outputs = shape.batch * shape.out_channels;
  for (const Axis& axis : shape.axes()) {
    // cuDNN pads both sides alike, and then ignores what is left of the last stride.
    const Index unused = axis.pad - shape.trailing_pad(axis);
    if (axis.pad < 0 || unused < 0 || unused >= axis.stride)
      return "cuDNN needs the same padding on both sides";
    inputs *= axis.in;
    outputs *= axis.out;
  }
  return std::max(inputs, outputs) > kLargestSize ? "cuDNN takes fewer than 2^31 elements"
                                                  : nullptr;
}

template <class OpType>
Variant<OpType, Half> cudnn_variant() {
  return {.name = "f16_cudnn",
          .target = cuda,
          .peer = true,
          .arithmetic = {.truncating = true},
          .supports = volumes,
          .needs = {.alignment = 16},
          .rejects = refusal,
          .prepare = [](auto& constants, Context& context) {
            const auto call = std::make_shared<Call>(constants.shape, constants.w, context);
            return [call](auto& x) { call->run(x.x, x.y); };
          }};
}

const Registration kConv = cudnn_variant<Conv>();
const Registration kDeconv = cudnn_variant<Deconv>();

}  // namespace
}  // namespace kg
