// Matmul, conv and deconv, restated as dense matrix products over one padded copy of the input.
// With the padding in place, every tap is a constant offset from its row, so the reference and the
// CPU variants need no geometry of their own. Offsets count elements.
#pragma once
#include <array>
#include <cstddef>
#include <vector>

#include <kernelgate/ops/conv.h>
#include <kernelgate/ops/matmul.h>

namespace kg {

// Images of `size` pixels, each placed at `before` inside a box of `padded` pixels.
struct InputBox {
  Index images = 1;
  std::array<Index, 3> size{1, 1, 1}, before{}, padded{1, 1, 1};
  Index channels = 1;
  // In the source. The box itself is dense.
  Index image_step = 0, pixel_step = 0, channel_step = 1;

  Index elements() const { return images * padded[0] * padded[1] * padded[2] * channels; }
  // False if the source already is the box.
  bool needs_copy() const {
    return size != padded || (channel_step != 1 && channels > 1) || pixel_step != channels ||
           image_step * images != elements();
  }
  Index lines() const { return images * padded[0] * padded[1]; }
  // Writes the box's lines from `first` to `end`, or to the last. Elements have 1 to 8 bytes,
  // and padding is the byte `zero`, repeated.
  void copy(const void* source, Index element_bytes, std::byte zero, void* box, Index first = 0,
            Index end = -1) const;
};

struct Offsets {
  Index input, output;
};

// Rows of outputs that use the same weights:
//   out[row.output + g * columns + c] = sum over taps t and r < run of
//     box[row.input + g * run + t.input + r] *
//     weights[t.weights + (g * columns + c) * column_step + r * depth_step]
struct Product {
  struct Dim {
    Index count = 1;
    Offsets step = {};
  };
  struct Tap {
    Index input = 0, weights = 0;
  };

  std::array<Dim, 4> dims = {};  // The rows form this grid, outermost first.
  Offsets origin = {};
  std::vector<Tap> taps = {};  // None for a phase of a deconvolution that gets only its bias.
  Index run = 1;

  Index rows() const { return dims[0].count * dims[1].count * dims[2].count * dims[3].count; }
  Index depth() const { return std::ssize(taps) * run; }
  // Where rows `first` to `first + count` start.
  void locate(Index first, Index count, Offsets* rows) const;
};

struct Lowering {
  InputBox box;
  Index groups = 1;
  Index columns = 1;  // Per group.
  Index column_step = 1, depth_step = 1;
  std::vector<Product> products = {};  // Together they write each output once.

  Index weight_at(const Product::Tap& tap, Index r, Index channel) const {
    return tap.weights + channel * column_step + r * depth_step;
  }
};

Lowering lower(const MatMulShape& shape);

// Outputs along one axis that use the same taps. Output j is at `first + j * out_step`, and reads
// the inputs at `tap.input + j * in_step`.
struct Phase {
  Index first, count, in_step, out_step;
  std::vector<Product::Tap> taps;
};

// One for a convolution; for a deconvolution, one for each place within its stride.
std::vector<Phase> phases_of(const Axis& axis, bool transposed);

// A deconvolution becomes one dense convolution per phase of its stride.
Lowering lower(const ConvShape& shape);
// The part of that which pads the input.
InputBox input_box(const ConvShape& shape);

}  // namespace kg
