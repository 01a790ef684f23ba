#include "kernels/dot/reference.h"

#include <algorithm>

#include <kernelgate/reference_device.h>

#include "kernels/dot/limit.h"

namespace kg {
namespace {

// Blocks bound the memory that the reference takes, and keep its operands in cache.
constexpr Index kWeightBlockElements = Index{1} << 18;
constexpr Index kRowBlockElements = Index{1} << 17;
constexpr Index kSampledRows = 256;
// An accelerator gets larger blocks, which repay their copies.
constexpr Index kAcceleratedBlocks = 32;

// Copying to an accelerator costs more than a small or thin product does here.
Device& device_for(const Lowering& lowering) {
  const auto is_large = [&](const Product& product) {
    return std::min({product.rows(), lowering.columns, product.depth()}) >= 128 &&
           product.rows() * lowering.columns >= (Index{1} << 28) / product.depth();
  };
  return std::ranges::any_of(lowering.products, is_large) ? ReferenceDevice::current()
                                                          : host_device();
}

// An operand that is subnormal in the format that it is narrowed to has that format's absolute
// error. Tensor cores align products by their stored exponents, without normalising a subnormal
// operand. So it loses as much to truncation as the smallest normal number would.
double least_magnitude(Format format, const Arithmetic& arithmetic) {
  const double narrowed = traits(arithmetic.operands).smallest_normal;
  if (arithmetic.truncating) return std::max(traits(format).smallest_normal, narrowed);
  return narrowed > traits(format).smallest_normal ? narrowed : 0;
}

// A value that is not zero counts as at least `least`.
void square(const std::vector<double>& values, double least, std::vector<double>& squares) {
  squares.resize(values.size());
  std::ranges::transform(values, squares.begin(), [least](double value) {
    return value == 0 ? 0 : std::max(value * value, least * least);
  });
}

class Reference {
 public:
  Reference(const Lowering& lowering, const DotGeometry& geometry, const Inputs& inputs,
            const Numerics& numerics, bool exact, bool sampled)
      : lowering_(lowering),
        device_(device_for(lowering)),
        scale_(device_.is_host() ? 1 : kAcceleratedBlocks),
        q_(inputs.quantization),
        limit_(geometry.epilogue, inputs, numerics, exact),
        least_input_(least_magnitude(numerics.input, numerics.arithmetic)),
        least_weight_(least_magnitude(numerics.weights, numerics.arithmetic)),
        activations_(numerics.arithmetic.activations),
        exact_(exact),
        needs_squares_(!exact && !numerics.quantized()),
        sampled_(sampled || geometry.output.size() > kMostFullyCheckedOutputs),
        box_(inputs.tensors[kInput].view()),
        weights_(inputs.tensors[kWeights].view()) {
    if (lowering.box.needs_copy()) {
      padded_ = Tensor(box_.format, lowering.box.elements());
      lowering.box.copy(box_.data, traits(box_.format).bytes, static_cast<std::byte>(q_.input_zero),
                        padded_.address(0));
      box_ = padded_.view();
    }
    if (sampled_ && exact) expected_.checksum = 0;
    if (!sampled_) expected_.values.resize(geometry.output.size());
    if (!sampled_ && !exact) expected_.sigmas.resize(geometry.output.size());
  }

  Expectation compute() && {
    for (const Product& product : lowering_.products) {
      const Index width =
          std::clamp<Index>(scale_ * kWeightBlockElements / (product.depth() + 1), 192, 4096);
      for (Index group = 0; group < lowering_.groups; ++group) {
        for (Index column = 0; column < lowering_.columns; column += width) {
          first_channel_ = group * lowering_.columns + column;
          columns_ = std::min(width, lowering_.columns - column);
          gather_weights(product);
          compute_rows(product, group);
        }
      }
    }
    return std::move(expected_);
  }

 private:
  void gather_weights(const Product& product) {
    right_.resize(product.depth() * columns_);
    line_.resize(product.run);
    double* block = right_.data();
    for (const Product::Tap& tap : product.taps) {
      if (lowering_.column_step == 1) {
        for (Index r = 0; r < product.run; ++r) {
          weights_.read(lowering_.weight_at(tap, r, first_channel_), columns_,
                        block + r * columns_);
        }
      } else {
        for (Index c = 0; c < columns_; ++c) {
          weights_.read(lowering_.weight_at(tap, 0, first_channel_ + c), product.run, line_.data());
          for (Index r = 0; r < product.run; ++r) block[r * columns_ + c] = line_[r];
        }
      }
      block += product.run * columns_;
    }
    if (q_.weight_zero != 0) {
      for (double& weight : right_) weight -= q_.weight_zero;
    }
    if (needs_squares_) square(right_, least_weight_, right_squares_);
  }

  void compute_rows(const Product& product, Index group) {
    const Index height =
        std::max<Index>(scale_ * kRowBlockElements / std::max(product.depth(), columns_), 48);
    const auto for_each_block = [&](auto keep) {
      for (Index first = 0; first < product.rows(); first += height) {
        rows_.resize(std::min(height, product.rows() - first));
        product.locate(first, std::ssize(rows_), rows_.data());
        multiply(product, group, keep);
      }
    };
    if (!sampled_) {
      return for_each_block([&](Index position, const Allowed& allowed) {
        expected_.values[position] = allowed.value;
        if (!exact_) expected_.sigmas[position] = static_cast<float>(allowed.sigma);
      });
    }
    if (exact_) {
      for_each_block([&](Index position, const Allowed& allowed) {
        *expected_.checksum += checksum_term(position, allowed.value);
      });
    }
    // Evenly spread, from the first row to the last.
    rows_.resize(
        std::clamp<Index>(kSampledRows / std::ssize(lowering_.products), 1, product.rows()));
    for (Index i = 0; i < std::ssize(rows_); ++i) {
      const Index back = (product.rows() - 1) * i / std::max<Index>(std::ssize(rows_) - 1, 1);
      product.locate(product.rows() - 1 - back, 1, &rows_[i]);
    }
    multiply(product, group, [&](Index position, const Allowed& allowed) {
      expected_.positions.push_back(position);
      expected_.values.push_back(allowed.value);
      if (!exact_) expected_.sigmas.push_back(static_cast<float>(allowed.sigma));
    });
  }

  template <class Keep>
  void multiply(const Product& product, Index group, Keep keep) {
    const Index depth = product.depth();
    const Index height = std::ssize(rows_);
    left_.resize(height * depth);
    double* next = left_.data();
    for (const Offsets& row : rows_) {
      for (const Product::Tap& tap : product.taps) {
        box_.read(row.input + group * product.run + tap.input, product.run, next);
        next += product.run;
      }
    }
    if (q_.input_zero != 0) {
      for (double& input : left_) input -= q_.input_zero;
    }
    dots_.resize(height * columns_);
    squares_.resize(dots_.size());
    noise_.assign(activations_.bits != 0 ? dots_.size() : 0, 0);
    device_.multiply(left_.data(), right_.data(), dots_.data(), height, columns_, depth);
    terms_.assign(height, 0);
    if (needs_squares_) {
      for (Index i = 0; i < height; ++i) {
        terms_[i] =
            depth - std::count(left_.data() + i * depth, left_.data() + (i + 1) * depth, 0.0);
      }
      if (activations_.bits != 0 && depth > 0) {
        device_.multiply(quantization_noise(left_, depth, activations_).data(),
                         right_squares_.data(), noise_.data(), height, columns_, depth);
      }
      square(left_, least_input_, left_);
      device_.multiply(left_.data(), right_squares_.data(), squares_.data(), height, columns_,
                       depth);
    }
    for (Index i = 0; i < height; ++i) {
      for (Index c = 0; c < columns_; ++c) {
        const DotSums sums{dots_[i * columns_ + c], squares_[i * columns_ + c],
                           static_cast<double>(terms_[i]),
                           noise_.empty() ? 0 : noise_[i * columns_ + c]};
        const Index position = rows_[i].output + first_channel_ + c;
        keep(position, limit_(sums, first_channel_ + c, position));
      }
    }
  }

  const Lowering& lowering_;
  Device& device_;
  Index scale_;
  Quantization q_;
  DotLimit limit_;
  double least_input_, least_weight_;
  quantized activations_;
  bool exact_, needs_squares_, sampled_;
  Tensor padded_;
  TensorView box_, weights_;
  Expectation expected_;

  // The current block.
  Index first_channel_ = 0, columns_ = 0;
  std::vector<Offsets> rows_;
  std::vector<Index> terms_;
  std::vector<double> left_, right_, right_squares_, dots_, squares_, noise_, line_;
};

}  // namespace

Expectation dot_reference(const Lowering& lowering, const DotGeometry& geometry,
                          const Inputs& inputs, const Numerics& numerics, bool exact,
                          bool sampled) {
  return Reference(lowering, geometry, inputs, numerics, exact, sampled).compute();
}

}  // namespace kg
