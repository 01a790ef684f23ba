// Matmul, conv and deconv as one kind of product, planned on the host.
//
// Rows are the cells of a grid over the images. A panel is a set of columns that read the same
// chunks of the input around each cell, where a chunk is 8 channels of one pixel. So a panel can be
// a matrix of a batch, a group, several narrow groups, a phase of a deconvolution, or all of them.
#pragma once
#include <cstdint>
#include <optional>
#include <vector>

#include <kernelgate/ops/conv.h>
#include <kernelgate/ops/matmul.h>

namespace kg::gpu {

// A packed weight for an input that its column does not read. Real weights of -0 are packed as +0.
inline constexpr std::uint16_t kUnread = 0x8000;

struct CellAxis {
  int cells = 1;
  int in = 1, in_step = 1, out = 1, out_step = 1;  // Sizes, and pixels from cell to cell.
};

struct CellGrid {
  int rows = 1;
  CellAxis z = {}, y = {}, x = {};
  unsigned pixel_chunks = 1;  // From one input pixel to the next,
  Index out_pixel = 1;        // and elements from one output pixel to the next.
};

// These two are relative to a cell. What falls outside the image reads zeros, or is not written.
struct alignas(16) Chunk {
  unsigned offset;  // Modulo 2^32.
  int z, y, x;
};
struct Column {
  Index offset;
  int channel, z, y, x;
};

struct Panel {
  unsigned input = 0;  // In chunks.
  Index weights = 0;   // In chunks, of [columns][chunks].
  Index output = 0;
  int first_chunk = 0, chunks = 0, first_column = 0, columns = 0;
};

// A pass that first copies an input whose pixels are not whole chunks:
//   copy[line, x, tap * channels + c] = input[line, x * stride + tap * dilation - pad, c]
// With several taps, a conv over few channels reads full chunks, and not mostly padding.
struct Repacking {
  Index lines = 1, line_step = 0, pixel_step = 0, channel_step = 1;
  int width = 1, channels = 1;
  int copy_width = 1, copy_chunks = 1;
  int taps = 1, stride = 1, dilation = 1, pad = 0;

  Index chunks() const { return lines * copy_width * copy_chunks; }
};

struct Stencil {
  std::optional<Repacking> repacking = {};
  CellGrid grid = {};
  std::vector<Panel> panels = {};
  std::vector<Chunk> chunks = {};
  std::vector<Column> columns = {};
  std::vector<std::uint16_t> weights = {};
  bool columns_in_runs = true;  // Each 8 columns of a panel are neighbours in the output.
  bool has_unread = false;      // Some kUnread weight meets real data.
};

// Null unless the sizes would overflow the 32-bit tables.
const char* beyond_tables(const MatMulShape& shape);
const char* beyond_tables(const ConvShape& shape);

// The stored weights, with any gaps between their rows.
Index weight_count(const MatMulShape& shape);
Index weight_count(const ConvShape& shape);

Stencil plan_stencil(const MatMulShape& shape, const std::vector<std::uint16_t>& weights);
Stencil plan_stencil(const ConvShape& shape, const std::vector<std::uint16_t>& weights);

}  // namespace kg::gpu
