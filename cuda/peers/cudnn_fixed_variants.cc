// The cuDNN peers that are one call each: softmax, pooling, activations, add, multiply and permute.
#include <algorithm>
#include <memory>

#include <kernelgate/ops/elementwise.h>
#include <kernelgate/ops/movement.h>
#include <kernelgate/ops/pool.h>
#include <kernelgate/ops/row_ops.h>

#include "cuda/peers/cudnn_variant.h"
#include "cuda/peers/declarations.h"

namespace kg::cudnn {
namespace {

constexpr float kOne = 1, kZero = 0;
constexpr std::size_t kFewestDims = 4, kMostDims = 5;

template <class Struct>
std::shared_ptr<Struct> make(cudnnStatus_t (*create)(Struct**), cudnnStatus_t (*destroy)(Struct*)) {
  Struct* descriptor = nullptr;
  check(create(&descriptor));
  return {descriptor, destroy};
}

// Dense and row-major, unless `steps` are given.
template <class T>
auto tensor(std::vector<int> dims, std::vector<int> steps = {}) {
  if (steps.empty()) {
    steps.assign(dims.size(), 1);
    for (std::size_t i = dims.size() - 1; i > 0; --i) steps[i - 1] = steps[i] * dims[i];
  }
  dims.resize(std::max(dims.size(), kFewestDims), 1);
  steps.resize(dims.size(), 1);
  auto descriptor = make(cudnnCreateTensorDescriptor, cudnnDestroyTensorDescriptor);
  check(cudnnSetTensorNdDescriptor(descriptor.get(), type_of(format_of<T>()),
                                   static_cast<int>(dims.size()), dims.data(), steps.data()));
  return descriptor;
}

template <class Items, class Field>
std::vector<int> list(const Items& items, Field field, std::vector<int> values = {}) {
  for (const auto& item : items) values.push_back(static_cast<int>(std::invoke(field, item)));
  return values;
}

template <class T>
void add_softmax() {
  add_peer<Softmax, T>({.arithmetic = peers::cudnn_softmax(format_of<T>()),
                        .rejects = [](auto& s) { return beyond_32_bits(s.rows * s.columns); },
                        .prepare =
                            [](auto& constants, Context&) {
                              const RowShape& s = constants.shape;
                              return [rows = tensor<T>({static_cast<int>(s.rows),
                                                        static_cast<int>(s.columns)})](auto& x) {
                                check(cudnnSoftmaxForward(
                                    library(), CUDNN_SOFTMAX_ACCURATE, CUDNN_SOFTMAX_MODE_INSTANCE,
                                    &kOne, rows.get(), x.x, &kZero, rows.get(), x.y));
                              };
                            }});
}

const char* pool_refusal(const PoolShape& s) {
  for (const Axis& axis : s.axes()) {
    const Index unused = axis.pad - s.trailing_pad(axis);
    if (axis.pad < 0 || axis.pad >= axis.kernel || unused < 0 || unused >= axis.stride ||
        axis.dilation != 1)
      return "cuDNN pools dense windows, with the same padding on both sides";
  }
  return beyond_32_bits(s.batch * s.in_channels * std::max(s.h.in * s.w.in, s.h.out * s.w.out));
}

template <class T>
auto prepare_pool(const PoolShape& s) {
  const std::array axes{s.h, s.w};
  const auto image = [&](Index Axis::* size) {
    const std::vector<int> dims =
        list(axes, size, {static_cast<int>(s.batch), static_cast<int>(s.in_channels)});
    return tensor<T>(dims, {dims[1] * dims[2] * dims[3], 1, dims[1] * dims[3], dims[1]});
  };
  const auto window = make(cudnnCreatePoolingDescriptor, cudnnDestroyPoolingDescriptor);
  check(cudnnSetPoolingNdDescriptor(
      window.get(),
      s.kind == PoolKind::max   ? CUDNN_POOLING_MAX
      : s.kind == PoolKind::avg ? CUDNN_POOLING_AVERAGE_COUNT_EXCLUDE_PADDING
                                : CUDNN_POOLING_AVERAGE_COUNT_INCLUDE_PADDING,
      CUDNN_PROPAGATE_NAN, 2, list(axes, &Axis::kernel).data(), list(axes, &Axis::pad).data(),
      list(axes, &Axis::stride).data()));
  return [window, in = image(&Axis::in), out = image(&Axis::out)](auto& x) {
    check(
        cudnnPoolingForward(library(), window.get(), &kOne, in.get(), x.x, &kZero, out.get(), x.y));
  };
}

template <class OpType, class T>
void add_activation(cudnnActivationMode_t mode) {
  add_peer<OpType, T>({.prepare = [mode](auto& constants, Context&) {
    const auto function = make(cudnnCreateActivationDescriptor, cudnnDestroyActivationDescriptor);
    check(cudnnSetActivationDescriptor(function.get(), mode, CUDNN_PROPAGATE_NAN, 0));
    check(cudnnSetActivationDescriptorSwishBeta(function.get(), 1));
    return
        [function, all = tensor<T>({1, 1, 1, static_cast<int>(constants.shape.count)})](auto& x) {
          check(cudnnActivationForward(library(), function.get(), &kOne, all.get(), x.x, &kZero,
                                       all.get(), x.y));
        };
  }});
}

template <class Shape>
const char* loops_refusal(const Shape& shape) {
  const std::vector<Loop> loops = loops_of(shape);
  return loops.size() > kMostDims ? "cuDNN takes at most 5 dimensions"
                                  : beyond_32_bits(steps_in(loops));
}

template <class OpType, class T>
void add_binary(cudnnOpTensorOp_t kind) {
  add_peer<OpType, T>(
      {.supports = broadcasts,
       .rejects = [](auto& s) { return s.a != s.c ? "cuDNN broadcasts only b" : loops_refusal(s); },
       .prepare =
           [kind](auto& constants, Context&) {
             const auto function =
                 make(cudnnCreateOpTensorDescriptor, cudnnDestroyOpTensorDescriptor);
             check(cudnnSetOpTensorDescriptor(function.get(), kind, CUDNN_DATA_FLOAT,
                                              CUDNN_PROPAGATE_NAN));
             const std::vector<Loop> loops = loops_of(constants.shape);
             const auto size_in_b = [](const Loop& loop) {
               return loop.step[1] == 0 ? 1 : loop.count;
             };
             return [function, whole = tensor<T>(list(loops, &Loop::count)),
                     b = tensor<T>(list(loops, size_in_b))](auto& x) {
               check(cudnnOpTensor(library(), function.get(), &kOne, whole.get(), x.a, &kOne,
                                   b.get(), x.b, &kZero, whole.get(), x.c));
             };
           }});
}

template <class T>
auto prepare_permute(const PermuteShape& shape) {
  const std::vector<Loop> loops = loops_of(shape);
  const std::vector<int> dims = list(loops, &Loop::count);
  return [from = tensor<T>(dims, list(loops, [](const Loop& loop) { return loop.step[0]; })),
          to = tensor<T>(dims)](auto& x) {
    check(cudnnTransformTensor(library(), &kOne, from.get(), x.x, &kZero, to.get(), x.y));
  };
}

template <class T>
void add_all() {
  add_softmax<T>();
  add_peer<Pool, T>({.arithmetic = peers::kCudnnPool,
                     .supports = averages | uneven_padding,
                     .rejects = pool_refusal,
                     .prepare = [](auto& x, Context&) { return prepare_pool<T>(x.shape); }});
  add_activation<Relu, T>(CUDNN_ACTIVATION_RELU);
  add_activation<Sigmoid, T>(CUDNN_ACTIVATION_SIGMOID);
  add_activation<Tanh, T>(CUDNN_ACTIVATION_TANH);
  add_activation<Silu, T>(CUDNN_ACTIVATION_SWISH);
  add_binary<Add, T>(CUDNN_OP_TENSOR_ADD);
  add_binary<Multiply, T>(CUDNN_OP_TENSOR_MUL);
  add_peer<Permute, T>({.rejects = loops_refusal<PermuteShape>,
                        .prepare = [](auto& x, Context&) { return prepare_permute<T>(x.shape); }});
}

[[maybe_unused]] const bool kRegistered = (add_all<Half>(), add_all<BFloat16>(), true);

}  // namespace
}  // namespace kg::cudnn
