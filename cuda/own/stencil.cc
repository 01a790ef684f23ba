#include "cuda/own/stencil.h"

#include <algorithm>
#include <map>
#include <set>

#include "kernels/dot/lowering.h"

namespace kg::gpu {
namespace {

constexpr Index kChunk = 8;
// Leaves room to add two coordinates.
constexpr Index kLargestCoordinate = Index{1} << 29;
constexpr const char* kTooLarge = "too large for 32-bit tables";

int narrow(Index value) { return static_cast<int>(value); }

std::uint16_t packed(std::uint16_t weight) { return weight == kUnread ? 0 : weight; }

using Point = std::array<Index, 3>;
using Phases = std::array<std::vector<Phase>, 3>;
using PhaseChoice = std::array<const Phase*, 3>;

// Moves the phases that wrap around the padding back by one cell, so that all of a cell's outputs
// read the same inputs. It costs one more cell.
std::vector<Phase> aligned(std::vector<Phase> phases, const Axis& axis) {
  const Index shift = (axis.pad % axis.stride + axis.stride) % axis.stride;
  for (Phase& phase : phases) {
    if (phase.first + shift < phase.out_step || phase.out_step == 1) continue;
    phase.first -= phase.out_step;
    ++phase.count;
    for (Product::Tap& tap : phase.taps) --tap.input;
  }
  return phases;
}

Index cells_of(const std::vector<Phase>& phases) {
  return std::ranges::max_element(phases, {}, &Phase::count)->count;
}

// Relative, for all phases in one panel or each in its own. Fetching a row costs as much as about
// 48 columns of it.
double cost(const Phases& phases, bool together, Index chunks, Index columns) {
  double cells = 1;
  auto depth = static_cast<double>(chunks);
  Index count = 1;
  for (const auto& along : phases) {
    std::multiset<Index> inputs;
    for (const Phase& phase : along) {
      for (const Product::Tap& tap : phase.taps) {
        if (!together || !inputs.contains(tap.input)) inputs.insert(tap.input);
      }
    }
    cells *= static_cast<double>(cells_of(along));
    depth *= static_cast<double>(inputs.size());
    count *= std::ssize(along);
  }
  const double panels = together ? 1 : static_cast<double>(count);
  return cells * std::max(depth, 8 * panels) *
         static_cast<double>(round_up(together ? count * columns : columns, 16) + 48);
}

class ConvPlanner {
 public:
  ConvPlanner(const ConvShape& shape, const std::vector<std::uint16_t>& weights)
      : s_(shape), weights_(weights) {
    if (s_.in_channels % kChunk != 0) repack();
  }

  Stencil plan() && {
    const Index outs = s_.out_channels / s_.groups;
    const Index groups = std::clamp<Index>(16 / outs, 1, s_.groups);
    const Index chunks = divide_up(groups * s_.in_channels / s_.groups, kChunk);
    Phases apart;
    Phases shifted;
    for (std::size_t i = 0; i < 3; ++i) {
      apart[i] = phases_of(s_.axes()[i], s_.transposed);
      shifted[i] = aligned(apart[i], s_.axes()[i]);
    }
    const bool together =
        cost(shifted, true, chunks, groups * outs) < cost(apart, false, chunks, groups * outs);
    const Phases& phases = together ? shifted : apart;
    set_grid(phases);

    std::vector<PhaseChoice> all;
    for (const Phase& z : phases[0]) {
      for (const Phase& y : phases[1]) {
        for (const Phase& x : phases[2]) all.push_back({&z, &y, &x});
      }
    }
    const std::size_t each = together ? all.size() : 1;
    for (Index group = 0; group < s_.groups; group += groups) {
      for (std::size_t i = 0; i < all.size(); i += each)
        add_panel(std::span(all).subspan(i, each), group, std::min(group + groups, s_.groups));
    }
    stencil_.has_unread = each > 1 || s_.groups > 1;
    return std::move(stencil_);
  }

 private:
  void repack() {
    const Axis w = s_.w;
    const Index channels = s_.in_channels;
    const bool folds = !s_.transposed && s_.groups == 1 && channels <= 4 && w.kernel > 1;
    if (folds) {
      s_.in_channels *= w.kernel;
      s_.w = {.in = w.out, .out = w.out};
    }
    const Axis along = folds ? w : Axis();
    stencil_.repacking = {.lines = s_.batch * s_.d.in * s_.h.in,
                          .line_step = w.in * channels,
                          .pixel_step = channels,
                          .width = narrow(w.in),
                          .channels = narrow(channels),
                          .copy_width = narrow(s_.w.in),
                          .copy_chunks = narrow(divide_up(s_.in_channels, kChunk)),
                          .taps = narrow(along.kernel),
                          .stride = narrow(along.stride),
                          .dilation = narrow(along.dilation),
                          .pad = narrow(along.pad)};
  }

  void set_grid(const Phases& phases) {
    const auto axis = [](const Axis& sizes, const std::vector<Phase>& along) {
      return CellAxis{narrow(cells_of(along)), narrow(sizes.in), narrow(along.front().in_step),
                      narrow(sizes.out), narrow(along.front().out_step)};
    };
    CellGrid& grid = stencil_.grid;
    grid = {.z = axis(s_.d, phases[0]),
            .y = axis(s_.h, phases[1]),
            .x = axis(s_.w, phases[2]),
            .pixel_chunks = static_cast<unsigned>(divide_up(s_.in_channels, kChunk)),
            .out_pixel = s_.out_channels};
    grid.rows = narrow(s_.batch * grid.z.cells * grid.y.cells * grid.x.cells);
  }

  // Calls visit(the input pixel, the tap's number).
  template <class Visit>
  void each_tap(const PhaseChoice& phase, Visit visit) const {
    for (const Product::Tap& z : phase[0]->taps) {
      for (const Product::Tap& y : phase[1]->taps) {
        for (const Product::Tap& x : phase[2]->taps) {
          visit(Point{z.input, y.input, x.input},
                (z.weights * s_.h.kernel + y.weights) * s_.w.kernel + x.weights);
        }
      }
    }
  }

  void add_panel(std::span<const PhaseChoice> phases, Index first_group, Index end_group) {
    const Index ins = s_.in_channels / s_.groups;
    const Index outs = s_.out_channels / s_.groups;
    const Index first_chunk = first_group * ins / kChunk;
    const Index end_chunk = divide_up(end_group * ins, kChunk);
    Panel panel{.weights = std::ssize(stencil_.weights) / kChunk,
                .first_chunk = narrow(std::ssize(stencil_.chunks)),
                .first_column = narrow(std::ssize(stencil_.columns))};

    std::map<Point, Index> places;  // Of each pixel's channel 0 among a column's weights.
    for (const PhaseChoice& phase : phases)
      each_tap(phase, [&](const Point& pixel, Index) { places[pixel]; });
    for (auto& [pixel, place] : places) {
      const auto [z, y, x] = pixel;
      place = (panel.chunks - first_chunk) * kChunk;
      const auto start = static_cast<unsigned>((z * s_.h.in + y) * s_.w.in + x);
      for (Index chunk = first_chunk; chunk < end_chunk; ++chunk, ++panel.chunks) {
        stencil_.chunks.push_back(
            {start * stencil_.grid.pixel_chunks + static_cast<unsigned>(chunk), narrow(z),
             narrow(y), narrow(x)});
      }
    }
    for (const PhaseChoice& phase : phases) {
      const auto [z, y, x] = Point{phase[0]->first, phase[1]->first, phase[2]->first};
      const Index pixel = (z * s_.h.out + y) * s_.w.out + x;
      for (Index out = first_group * outs; out < end_group * outs; ++out, ++panel.columns) {
        stencil_.columns.push_back(
            {pixel * s_.out_channels + out, narrow(out), narrow(z), narrow(y), narrow(x)});
        const Index start = std::ssize(stencil_.weights) + out / outs * ins;
        stencil_.weights.resize(stencil_.weights.size() + panel.chunks * kChunk, kUnread);
        each_tap(phase, [&](const Point& input, Index tap) {
          const auto from = weights_.begin() + (out * s_.taps() + tap) * ins;
          std::transform(from, from + ins, &stencil_.weights[start + places[input]], packed);
        });
      }
    }
    stencil_.columns_in_runs &=
        phases.size() == 1 || (end_group - first_group) * outs % kChunk == 0;
    stencil_.panels.push_back(panel);
  }

  ConvShape s_;
  const std::vector<std::uint16_t>& weights_;
  Stencil stencil_;
};

}  // namespace

const char* beyond_tables(const MatMulShape& s) {
  const Index pitch = s.transpose_a ? s.k : s.lda;
  const bool fits = s.m <= kLargestCoordinate &&
                    product(s.a_batch) * s.m <= kLargestSize / divide_up(pitch, kChunk);
  return fits ? nullptr : kTooLarge;
}

const char* beyond_tables(const ConvShape& s) {
  auto cells = static_cast<double>(s.batch);
  auto chunks = static_cast<double>(s.batch * divide_up(s.in_channels, kChunk));
  for (const Axis& axis : s.axes()) {
    const Index reach = (s.transposed ? axis.in : axis.out) * axis.stride + axis.extent();
    if (std::max({axis.in, axis.out, reach, std::abs(axis.pad)}) > kLargestCoordinate)
      return kTooLarge;
    cells *= static_cast<double>(s.transposed && axis.stride > 1 ? axis.out / axis.stride + 2
                                                                 : axis.out);
    chunks *= static_cast<double>(axis.in);
  }
  const double folded =
      s.in_channels > 4 || s.transposed
          ? 0
          : static_cast<double>(s.w.out * s.w.kernel) / static_cast<double>(s.w.in);
  return std::max({cells, chunks, chunks * folded / 2}) > kLargestSize - 128 ? kTooLarge : nullptr;
}

Index weight_count(const MatMulShape& s) {
  return product(s.b_batch) * s.b_step() - s.ldb + (s.transpose_b ? s.k : s.n);
}

Index weight_count(const ConvShape& s) { return s.weight_count(); }

Stencil plan_stencil(const MatMulShape& s, const std::vector<std::uint16_t>& weights) {
  const Index chunks = divide_up(s.k, kChunk);
  Stencil stencil;
  if (s.transpose_a || s.lda % kChunk != 0 || s.k % kChunk != 0) {
    stencil.repacking = {.lines = product(s.a_batch),
                         .line_step = s.a_step(),
                         .pixel_step = s.transpose_a ? 1 : s.lda,
                         .channel_step = s.transpose_a ? s.lda : 1,
                         .width = narrow(s.m),
                         .channels = narrow(s.k),
                         .copy_width = narrow(s.m),
                         .copy_chunks = narrow(chunks)};
  }
  // Matrices of A that share one B are the rows of one product.
  const Index matrices = product(s.b_batch);
  const Index panels = matrices == 1 ? 1 : s.batches();
  const Index pitch = stencil.repacking ? chunks : s.lda / kChunk;
  stencil.grid = {.rows = narrow(s.batches() / panels * s.m),
                  .x = {.cells = narrow(s.m), .in = narrow(s.m), .out = narrow(s.m)},
                  .pixel_chunks = static_cast<unsigned>(pitch),
                  .out_pixel = s.ldc};
  for (Index i = 0; i < panels; ++i) {
    stencil.panels.push_back({.input = static_cast<unsigned>(s.a_matrix(i) * s.m * pitch),
                              .weights = s.b_matrix(i) * s.n * chunks,
                              .output = i * s.c_step(),
                              .chunks = narrow(chunks),
                              .columns = narrow(s.n)});
  }
  for (Index i = 0; i < chunks; ++i) stencil.chunks.push_back({static_cast<unsigned>(i), 0, 0, 0});
  for (Index i = 0; i < s.n; ++i) stencil.columns.push_back({i, narrow(i), 0, 0, 0});

  stencil.weights.resize(matrices * s.n * chunks * kChunk);
  const auto [column_step, depth_step] =
      s.transpose_b ? std::pair(s.ldb, Index{1}) : std::pair(Index{1}, s.ldb);
  // A few rows at a time, so that they stay in the cache while their columns are read.
  for (Index first = 0; first < s.k; first += kChunk) {
    const Index end = std::min(first + kChunk, s.k);
    for (Index matrix = 0; matrix < matrices; ++matrix) {
      for (Index column = 0; column < s.n; ++column) {
        const std::uint16_t* from = &weights[matrix * s.b_step() + column * column_step];
        std::uint16_t* to = &stencil.weights[(matrix * s.n + column) * chunks * kChunk];
        for (Index k = first; k < end; ++k) to[k] = from[k * depth_step];
      }
    }
  }
  return stencil;
}

Stencil plan_stencil(const ConvShape& shape, const std::vector<std::uint16_t>& weights) {
  return ConvPlanner(shape, weights).plan();
}

}  // namespace kg::gpu
