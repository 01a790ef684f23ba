// The limit for a convolution that is declared to use Winograd's algorithm, whose error follows
// the transformed tiles and not the terms of each output.
#pragma once
#include <vector>

#include <kernelgate/ops/conv.h>

namespace kg {

// Row-major matrices of F(tile x tile, 3 x 3) at infinity and the first tile + 1 of the points 0,
// 1, -1, 2, -2, 1/2, -1/2, 4, -4: y = output (filter w filter' * input d input') output'.
struct WinogradTransforms {
  Index tile, side;
  std::vector<double> input, filter, output;
};

const WinogradTransforms& winograd_transforms(int tile);

// A deconvolution of stride 1 is this convolution, with the taps of each filter in reverse order.
ConvShape as_convolution(ConvShape shape);

// 2-D, 3 x 3, dense and of stride 1. On other shapes the direct limit holds.
bool suits_winograd(const ConvShape& shape);

// Widens the sigmas of a direct convolution or deconvolution, for tiles that start at output (0,
// 0). A tile that reads NaN or Inf becomes unspecified.
void allow_for_winograd(const ConvShape& shape, const Inputs& inputs, const Arithmetic& arithmetic,
                        Expectation& expected);

}  // namespace kg
