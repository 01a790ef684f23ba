#include "cpu/simd/packed_product.h"

#include <cstring>

#include "cpu/simd/loops.h"
#include "kernels/dot/lowering.h"

namespace kg::simd {
namespace {

// Two chunks of the widest panel, this one and the next, take a fraction of any L2 cache.
constexpr Index kChunkUnits = 512;
constexpr Index kRowBlockBytes = Index{512} << 10;
constexpr Index kStagedBytes = Index{128} << 10;

}  // namespace

template <class Input>
PackedProduct<Input>::PackedProduct(const MicroKernels<Input>& kernels, Lowering lowering,
                                    const Constants<Input>& constants, Context& context,
                                    Scatter scatter)
    : kernels_(kernels),
      lowering_(std::move(lowering)),
      context_(context),
      scatter_(std::move(scatter)),
      finish_(constants.finish),
      input_zero_(static_cast<std::byte>(constants.input_zero)) {
  Index packed = 0;
  for (const Product& product : lowering_.products) {
    const Index first_panel = std::ssize(panels_);
    packed = plan_panels(product, packed);
    plan_tasks(product, first_panel, context.threads());
  }
  const Index panels_each = std::ssize(panels_) / std::ssize(lowering_.products);
  // Products that start in one line of the output are the phases of a deconvolution. They read the
  // same inputs, so they take each block of rows together.
  const bool are_phases =
      lowering_.products.back().origin.input == 0 &&
      lowering_.products.back().origin.output < lowering_.products[0].rows() * lowering_.columns;
  if (are_phases) {
    std::ranges::stable_sort(tasks_, {}, [&](const Task& task) {
      return std::pair(task.first_panel % panels_each, task.first_row);
    });
  }
  packed_ = context.allocate<Sum>(packed);
  std::fill_n(packed_, packed, 0);
  for (Index i = 0; i < std::ssize(panels_); ++i)
    pack(lowering_.products[i / panels_each], panels_[i], constants);

  // An int8 run that ends inside a unit reads on, against zero weights, so it needs room past the
  // end.
  const bool over_reads =
      std::is_integral_v<Input> && lowering_.products[0].run % kPerUnit<Input> != 0;
  if (lowering_.box.needs_copy() || over_reads)
    box_ = context.workspace<Input>(lowering_.box.elements() + (over_reads ? kPerUnit<Input> : 0));
  if (!scatter_) return;
  staged_size_ = round_up(tasks_.front().rows * lowering_.columns, 64);
  staged_ = context.workspace<Input>(staged_size_ * context.threads());
}

template <class Input>
Index PackedProduct<Input>::padded(Index columns) const {
  return round_up(columns, kernels_.lanes);
}

template <class Input>
Index PackedProduct<Input>::units(const Product& product) const {
  return divide_up(product.run, kPerUnit<Input>);
}

template <class Input>
Index PackedProduct<Input>::plan_panels(const Product& product, Index packed) {
  const Index width = padded(even_part(lowering_.columns, kernels_.panel_columns));
  const Index column_bytes =
      std::ssize(product.taps) * units(product) * kPerUnit<Input> * Index{sizeof(Input)};
  for (Index group = 0; group < lowering_.groups; ++group) {
    for (Index column = 0; column < lowering_.columns; column += width) {
      const Index columns = std::min(width, lowering_.columns - column);
      panels_.push_back({group * product.run, group * lowering_.columns + column, columns, packed});
      packed += padded(columns) * (2 + divide_up(column_bytes, sizeof(Sum)));
    }
  }
  return packed;
}

template <class Input>
void PackedProduct<Input>::plan_tasks(const Product& product, Index first_panel, int threads) {
  const Index row_bytes = std::max<Index>(product.depth() * lowering_.groups * sizeof(Input), 1);
  Index most =
      std::clamp(kRowBlockBytes / row_bytes / kTileRows * kTileRows, kMostRows / 4 * 3, kMostRows);
  if (scatter_)
    most = std::clamp<Index>(
        kStagedBytes / Index{sizeof(Input)} / lowering_.columns / kTileRows * kTileRows, kTileRows,
        most);
  const Index blocks = divide_up(product.rows(), most);
  // Threads share the panels where they are many and the rows few, so that each reads its own
  // weights.
  const Index panels = std::ssize(panels_) - first_panel;
  const bool shares_panels = !scatter_ && blocks < 4 * Index{threads} && panels >= threads &&
                             (panels % threads == 0 || blocks == 1);
  const Index parts = shares_panels ? threads : 1;
  const Index tiles = divide_up(product.rows(), kTileRows);
  const Index count = std::min(shares_panels ? blocks : round_up(blocks, threads), tiles);
  for (Index part = 0; part < parts; ++part) {
    for (Index block = 0; block < count; ++block) {
      const Index row = divide_up(tiles * block, count) * kTileRows;
      const Index end = std::min(divide_up(tiles * (block + 1), count) * kTileRows, product.rows());
      tasks_.push_back({&product, row, end - row, first_panel + panels * part / parts,
                        first_panel + panels * (part + 1) / parts});
    }
  }
}

template <class Input>
void PackedProduct<Input>::pack(const Product& product, const Panel& panel,
                                const Constants<Input>& constants) {
  const Index pitch = padded(panel.columns);
  Sum* const bias = packed_ + panel.packed;
  std::copy_n(&constants.bias[panel.channel], panel.columns, bias);
  std::memcpy(bias + pitch, &constants.multiplier[panel.channel], panel.columns * sizeof(float));
  auto* tap_units = reinterpret_cast<WeightOf<Input>*>(bias + 2 * pitch);
  for (const Product::Tap& tap : product.taps) {
    for (Index r = 0; r < product.run; ++r) {
      WeightOf<Input>* const line =
          tap_units + r / kPerUnit<Input> * pitch * kPerUnit<Input> + r % kPerUnit<Input>;
      for (Index c = 0; c < panel.columns; ++c) {
        const auto weight = line[c * kPerUnit<Input>] =
            constants.weights[lowering_.weight_at(tap, r, panel.channel + c)];
        fold_zero_point<Input>(bias[c], constants.input_zero, weight);
      }
    }
    tap_units += units(product) * pitch * kPerUnit<Input>;
  }
}

template <class Input>
void PackedProduct<Input>::run(const Input* input, Input* output) const {
  const InputBox& box = lowering_.box;
  if (box_ != nullptr) {
    in_parts(context_, box.lines(), 4 * kGrain * box.lines() / box.elements(),
             [&](Index first, Index end, int) {
               box.copy(input, sizeof(Input), input_zero_, box_, first, end);
             });
  }
  in_parts(context_, std::ssize(tasks_), 1, [&](Index first, Index end, int thread) {
    for (const Task& task : std::span(tasks_).subspan(first, end - first)) {
      Input* const target = scatter_ ? staged_ + thread * staged_size_ : output;
      run_task(task, box_ != nullptr ? box_ : input, target);
      if (scatter_) scatter_(target, task.first_row, task.rows, output);
    }
  });
}

template <class Input>
void PackedProduct<Input>::run_rows(const Input* input, Input* output, Index rows) const {
  run_task({lowering_.products.data(), 0, rows, 0, std::ssize(panels_)}, input, output);
}

template <class Input>
void PackedProduct<Input>::run_task(const Task& task, const Input* input, Input* output) const {
  const Product& product = *task.product;
  std::array<Offsets, kMostRows> rows;
  alignas(64) std::array<Sum, kMostRows * kMostPanelColumns> partial;
  product.locate(task.first_row, task.rows, rows.data());
  for (Index i = 0; scatter_ && i < task.rows; ++i) rows[i].output = i * lowering_.columns;
  Block<Input> block{.rows = rows.data(),
                     .row_count = task.rows,
                     .taps = product.taps.data(),
                     .tap_count = std::ssize(product.taps),
                     .units = units(product),
                     .ends_early = product.run % kPerUnit<Input> != 0,
                     .partial = partial.data(),
                     .finish = finish_};
  for (Index i = task.first_panel; i < task.end_panel; ++i) {
    const Panel& panel = panels_[i];
    const Index pitch = padded(panel.columns);
    block.input = input + panel.input;
    block.output = output + panel.channel;
    block.columns = panel.columns;
    block.bias = packed_ + panel.packed;
    block.multiplier = reinterpret_cast<const float*>(block.bias + pitch);
    block.weights = reinterpret_cast<const WeightOf<Input>*>(block.bias + 2 * pitch);
    block.tap_count* block.units <= kChunkUnits ? kernels_.dense(block)
                                                : run_chunks(product, block);
  }
}

// A chunk is several whole taps, or part of one.
template <class Input>
void PackedProduct<Input>::run_chunks(const Product& product, Block<Input> block) const {
  const Block<Input> whole = block;
  const Index tap_step = even_part(whole.tap_count, std::max<Index>(kChunkUnits / whole.units, 1));
  const Index unit_step = even_part(whole.units, kChunkUnits);
  for (Index tap = 0; tap < whole.tap_count; tap += tap_step) {
    for (Index unit = 0; unit < whole.units; unit += unit_step) {
      const bool ends_tap = unit + unit_step >= whole.units;
      block.input = whole.input + unit * kPerUnit<Input>;
      block.taps = &product.taps[tap];
      block.tap_count = std::min(tap_step, whole.tap_count - tap);
      block.units = std::min(unit_step, whole.units - unit);
      block.ends_early = whole.ends_early && ends_tap;
      block.is_last = tap + tap_step >= whole.tap_count && ends_tap;
      kernels_.dense(block);
      block.is_first = false;
      block.weights += block.tap_count * block.units * padded(block.columns) * kPerUnit<Input>;
    }
  }
}

template class PackedProduct<float>;
template class PackedProduct<BFloat16>;
template class PackedProduct<Half>;
template class PackedProduct<std::uint8_t>;

}  // namespace kg::simd
