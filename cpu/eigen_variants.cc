// Matmul, conv and deconv as Eigen fp32 products over gathered rows. Built for the compiler's base
// instruction set, so it runs on every CPU and gives the same bits there.
#include <Eigen/Core>

#include <memory>

#include <kernelgate/ops/conv.h>
#include <kernelgate/ops/matmul.h>

#include "kernels/dot/lowering.h"

namespace kg {
namespace {

using Matrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

constexpr Index kRowBlock = 192;
// Eigen splits a longer sum by cache size and in ways that differ between its versions.
constexpr Index kDepthBlock = 256;

class EigenProduct {
 public:
  EigenProduct(Lowering lowering, const Epilogue& epilogue, const float* weights, Context& context)
      : lowering_(std::move(lowering)), epilogue_(epilogue) {
    Eigen::setCpuCacheSizes(32 << 10, 1 << 20, 8 << 20);
    Index packed = 0;
    Index deepest = 0;
    for (const Product& product : lowering_.products) {
      packed += product.depth() * lowering_.groups * lowering_.columns;
      deepest = std::max(deepest, product.depth());
      rows_.resize(std::clamp(product.rows(), std::ssize(rows_), kRowBlock));
    }
    weights_ = context.allocate<float>(packed);
    left_ = context.workspace<float>(std::ssize(rows_) * deepest);
    sums_ = context.workspace<float>(std::ssize(rows_) * lowering_.columns);
    if (lowering_.box.needs_copy()) box_ = context.workspace<float>(lowering_.box.elements());
    pack(weights);
  }

  void run(const float* input, const float* bias, float* output) {
    if (box_ != nullptr) lowering_.box.copy(input, sizeof(float), std::byte{0}, box_);
    const float* weights = weights_;
    for (const Product& product : lowering_.products) {
      const Index group_weights = product.depth() * lowering_.columns;
      for (Index first = 0; first < product.rows(); first += kRowBlock) {
        const auto rows = std::span(rows_).first(std::min(kRowBlock, product.rows() - first));
        product.locate(first, std::ssize(rows), rows.data());
        for (Index group = 0; group < lowering_.groups; ++group) {
          multiply(product, rows, (box_ != nullptr ? box_ : input) + group * product.run,
                   weights + group * group_weights);
          store(rows, group * lowering_.columns, bias, output);
        }
      }
      weights += lowering_.groups * group_weights;
    }
  }

 private:
  void pack(const float* weights) {
    float* next = weights_;
    for (const Product& product : lowering_.products) {
      for (Index group = 0; group < lowering_.groups; ++group) {
        for (Index k = 0; k < product.depth(); ++k) {
          const float* line =
              weights + lowering_.weight_at(product.taps[k / product.run], k % product.run,
                                            group * lowering_.columns);
          for (Index c = 0; c < lowering_.columns; ++c) *next++ = line[c * lowering_.column_step];
        }
      }
    }
  }

  void multiply(const Product& product, std::span<const Offsets> rows, const float* input,
                const float* weights) {
    float* next = left_;
    for (const Offsets& row : rows) {
      for (const Product::Tap& tap : product.taps)
        next = std::copy_n(input + row.input + tap.input, product.run, next);
    }
    const Eigen::Map<const Matrix> left(left_, std::ssize(rows), product.depth());
    const Eigen::Map<const Matrix> right(weights, product.depth(), lowering_.columns);
    Eigen::Map<Matrix> sums(sums_, std::ssize(rows), lowering_.columns);
    sums.setZero();
    for (Index k = 0; k < product.depth(); k += kDepthBlock) {
      const Index depth = std::min(kDepthBlock, product.depth() - k);
      sums.noalias() += left.middleCols(k, depth) * right.middleRows(k, depth);
    }
  }

  void store(std::span<const Offsets> rows, Index channel, const float* bias, float* output) const {
    const float* sum = sums_;
    for (const Offsets& row : rows) {
      for (Index c = channel; c < channel + lowering_.columns; ++c) {
        output[row.output + c] = epilogue_.activate(*sum++ + (bias != nullptr ? bias[c] : 0));
      }
    }
  }

  Lowering lowering_;
  Epilogue epilogue_;
  std::vector<Offsets> rows_;
  float *weights_ = nullptr, *left_ = nullptr, *sums_ = nullptr, *box_ = nullptr;
};

template <class OpType>
Variant<OpType, float> eigen_variant() {
  return {.name = "f32_eigen",
          .supports = every_shape,
          .prepare = [](auto& constants, Context& context) {
            const auto product = std::make_shared<EigenProduct>(
                lower(constants.shape), constants.shape.epilogue, constants.weights(), context);
            return [product](auto& x) { product->run(x.input(), x.bias, x.output()); };
          }};
}

const Registration kMatMul = eigen_variant<MatMul>();
const Registration kConv = eigen_variant<Conv>();
const Registration kDeconv = eigen_variant<Deconv>();

}  // namespace
}  // namespace kg
