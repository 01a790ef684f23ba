#include "cpu/simd/packed_product.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace kg::simd {
namespace {

constexpr Index kUnitBytes = 4;
// Two chunks of the widest panel, this one and the next, take a fraction of any L2 cache.
constexpr Index kChunkUnits = 512;
constexpr Index kRowBlockBytes = Index{512} << 10;
constexpr Index kTileRows = 12;  // A multiple of every dense tile's height.

Index divide_up(Index value, Index step) { return (value + step - 1) / step; }

// The size of the fewest equal parts of at most `most`.
Index even_part(Index total, Index most) { return divide_up(total, divide_up(total, most)); }

}  // namespace

template <class Input>
PackedProduct<Input>::PackedProduct(const MicroKernels<Input, Sum>& kernels, Lowering lowering,
                                    const Epilogue& epilogue, const Weight* weights,
                                    const EpilogueArgs<Input, Input>& constants, Context& context)
    : kernels_(kernels),
      lowering_(std::move(lowering)),
      context_(context),
      depthwise_(lowering_.groups > 1 && lowering_.columns == 1 && lowering_.products[0].run == 1),
      input_zero_(static_cast<std::byte>(constants.q.input_zero)) {
  const Quantization& q = constants.q;
  common_.clamps = epilogue.clamps();
  common_.lowest = kQuantized ? static_cast<float>(q.lowest - q.output_zero) : epilogue.lowest;
  common_.highest = kQuantized ? static_cast<float>(q.highest - q.output_zero) : epilogue.highest;
  common_.output_zero = q.output_zero;

  Index packed = 0;
  for (const Product& product : lowering_.products) {
    const Index first_panel = std::ssize(panels_);
    packed = plan_panels(product, packed);
    plan_tasks(product, first_panel, context.threads());
  }
  packed_ = context.allocate<Sum>(packed);
  std::fill_n(packed_, packed, 0);
  const std::size_t panels_each = panels_.size() / lowering_.products.size();
  for (std::size_t i = 0; i < panels_.size(); ++i) {
    pack(lowering_.products[i / panels_each], panels_[i], weights, constants);
  }

  // A run that ends inside a unit reads on, against zero weights, so it needs room past the end.
  const bool over_reads =
      !depthwise_ && lowering_.products[0].run * sizeof(Input) % kUnitBytes != 0;
  if (lowering_.box.needs_copy() || over_reads) {
    box_ = context.workspace<Input>(lowering_.box.elements() + (over_reads ? kUnitBytes : 0));
  }
}

template <class Input>
Index PackedProduct<Input>::padded(Index columns) const {
  return divide_up(columns, kernels_.lanes) * kernels_.lanes;
}

template <class Input>
Index PackedProduct<Input>::units(const Product& product) const {
  return divide_up(product.run * Index{sizeof(Input)}, kUnitBytes);
}

template <class Input>
Index PackedProduct<Input>::plan_panels(const Product& product, Index packed) {
  const auto add = [&](Index input, Index channel, Index columns) {
    panels_.push_back({input, channel, columns, packed});
    packed += padded(columns) * (2 + std::ssize(product.taps) * units(product));
  };
  if (depthwise_) {
    add(0, 0, lowering_.groups);
    return packed;
  }
  const Index width = padded(even_part(lowering_.columns, kernels_.panel_columns));
  for (Index group = 0; group < lowering_.groups; ++group) {
    for (Index column = 0; column < lowering_.columns; column += width) {
      add(group * product.run, group * lowering_.columns + column,
          std::min(width, lowering_.columns - column));
    }
  }
  return packed;
}

template <class Input>
void PackedProduct<Input>::plan_tasks(const Product& product, Index first_panel, int threads) {
  const Index row_bytes = std::max<Index>(product.depth() * lowering_.groups * sizeof(Input), 1);
  const Index most =
      std::clamp(kRowBlockBytes / row_bytes / kTileRows * kTileRows, kMostRows / 4 * 3, kMostRows);
  const Index height = divide_up(even_part(product.rows(), most), kTileRows) * kTileRows;
  // With too few blocks of rows to share evenly, threads share the panels.
  const Index blocks = divide_up(product.rows(), height) * std::ssize(lowering_.products);
  const Index panels = std::ssize(panels_) - first_panel;
  const Index parts = blocks >= Index{8} * threads ? 1 : std::min<Index>(threads, panels);
  for (Index part = 0; part < parts; ++part) {
    for (Index row = 0; row < product.rows(); row += height) {
      tasks_.push_back({&product, row, std::min(height, product.rows() - row),
                        first_panel + panels * part / parts,
                        first_panel + panels * (part + 1) / parts});
    }
  }
}

template <class Input>
void PackedProduct<Input>::pack(const Product& product, const Panel& panel, const Weight* weights,
                                const EpilogueArgs<Input, Input>& constants) {
  constexpr Index kPerUnit = kUnitBytes / sizeof(Weight);
  const Index pitch = padded(panel.columns);
  Sum* const bias = packed_ + panel.packed;
  if (constants.bias != nullptr) std::copy_n(constants.bias + panel.channel, panel.columns, bias);
  if (kQuantized)
    std::memcpy(bias + pitch, constants.multiplier + panel.channel, panel.columns * kUnitBytes);

  Sum* tap_units = bias + 2 * pitch;
  for (const Product::Tap& tap : product.taps) {
    for (Index r = 0; r < product.run; ++r) {
      Sum* const line = tap_units + r / kPerUnit * pitch;
      for (Index c = 0; c < panel.columns; ++c) {
        const Weight weight = weights[lowering_.weight_at(tap, r, panel.channel + c)];
        if (kQuantized && !depthwise_) {
          reinterpret_cast<Weight*>(line + c)[r % kPerUnit] = weight;
        } else {
          line[c] = Sum{weight};
        }
        // Folds the input's zero point in. Sums may wrap on the way to a result that fits.
        if constexpr (kQuantized)
          bias[c] = static_cast<Sum>(Index{bias[c]} - Index{constants.q.input_zero} * weight);
      }
    }
    tap_units += units(product) * pitch;
  }
}

template <class Input>
void PackedProduct<Input>::run(const Input* input, Input* output) const {
  if (box_ != nullptr) lowering_.box.copy(input, sizeof(Input), input_zero_, box_);
  const std::pair<const Input*, Input*> ends{box_ != nullptr ? box_ : input, output};
  context_.parallel_for(std::ssize(tasks_), [this, &ends](Index task, int) {
    run_task(tasks_[task], ends.first, ends.second);
  });
}

template <class Input>
void PackedProduct<Input>::run_task(const Task& task, const Input* input, Input* output) const {
  std::array<Offsets, kMostRows> rows;
  alignas(64) std::array<Sum, kMostRows * kMostPanelColumns> partial;
  task.product->locate(task.first_row, task.rows, rows.data());
  Block<Input, Sum> block = common_;
  block.rows = rows.data();
  block.row_count = task.rows;
  block.taps = task.product->taps.data();
  block.tap_count = std::ssize(task.product->taps);
  block.units = units(*task.product);
  block.partial = partial.data();
  block.is_first = block.is_last = true;
  for (Index i = task.first_panel; i < task.end_panel; ++i) {
    const Panel& panel = panels_[i];
    const Index pitch = padded(panel.columns);
    block.input = input + panel.input;
    block.output = output + panel.channel;
    block.columns = panel.columns;
    block.bias = packed_ + panel.packed;
    block.multiplier = reinterpret_cast<const float*>(block.bias + pitch);
    block.weights = block.bias + 2 * pitch;
    if (depthwise_) {
      kernels_.depthwise(block);
    } else if (block.tap_count * block.units <= kChunkUnits) {
      kernels_.dense(block);
    } else {
      run_chunks(*task.product, block);
    }
  }
}

// A chunk is several whole taps, or part of one.
template <class Input>
void PackedProduct<Input>::run_chunks(const Product& product, Block<Input, Sum> block) const {
  const Input* const input = block.input;
  const Index taps = block.tap_count;
  const Index units = block.units;
  const Index tap_step = even_part(taps, std::max<Index>(kChunkUnits / units, 1));
  const Index unit_step = even_part(units, kChunkUnits);
  for (Index tap = 0; tap < taps; tap += tap_step) {
    for (Index unit = 0; unit < units; unit += unit_step) {
      block.input = input + unit * kUnitBytes / Index{sizeof(Input)};
      block.taps = &product.taps[tap];
      block.tap_count = std::min(tap_step, taps - tap);
      block.units = std::min(unit_step, units - unit);
      block.is_last = tap + tap_step >= taps && unit + unit_step >= units;
      kernels_.dense(block);
      block.is_first = false;
      block.weights += block.tap_count * block.units * padded(block.columns);
    }
  }
}

template class PackedProduct<float>;
template class PackedProduct<std::uint8_t>;

}  // namespace kg::simd
