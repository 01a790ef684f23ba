// PTX instructions, with the fragment layouts of the PTX manual.
#include <chrono>
#include <deque>
#include <vector>

#include "accuracy/zoo/tensor_core.h"
#include "cuda/emulator/simt.h"

namespace kg::emulator {
namespace {

struct Copy {
  void* to;
  uint4 bytes;
  Index group;
};

struct Copies {
  std::deque<Copy> pending;
  Index groups = 0;
};

Copies& own_copies() {
  static std::vector<Copies> all(kMostThreads);
  return all[threadIdx.x];
}

template <class Argument>
Argument& of(const Lanes& lanes, int lane) {
  return *static_cast<Argument*>(lanes[lane]);
}

struct Shuffle {
  float value;
  int distance;
  float result;
};

void shuffle(const Lanes& lanes) {
  for (int lane = 0; lane < kWarp; ++lane) {
    auto& own = of<Shuffle>(lanes, lane);
    own.result = of<Shuffle>(lanes, lane ^ own.distance).value;
  }
}

struct MatrixLoad {
  unsigned* to;
  const std::uint16_t* row;
};

template <bool kTransposed>
void load(const Lanes& lanes) {
  for (int lane = 0; lane < kWarp; ++lane) {
    for (int matrix = 0; matrix < 4; ++matrix) {
      const auto element = [&](int row, int column) -> unsigned {
        if (kTransposed) std::swap(row, column);
        return of<MatrixLoad>(lanes, 8 * matrix + row).row[column];
      };
      of<MatrixLoad>(lanes, lane).to[matrix] =
          element(lane / 4, lane % 4 * 2) | element(lane / 4, lane % 4 * 2 + 1) << 16U;
    }
  }
}

struct Fragments {
  float* c;
  const unsigned* a;
  unsigned b[2];
};

template <Format kFormat>
void multiply(const Lanes& lanes) {
  using zoo::Stored;
  static const std::vector<Stored> values = [] {
    std::vector<Stored> all(1 << 16);
    for (std::size_t i = 0; i < all.size(); ++i) {
      const auto bits = static_cast<std::uint16_t>(i);
      double value = 0;
      decode(kFormat, &bits, 1, &value);
      all[i] = zoo::stored_as(kFormat, value);
    }
    return all;
  }();
  constexpr int kDepth = 16;
  static_assert(kDepth == zoo::kHopper.block);
  Stored a[16][kDepth];
  Stored b[8][kDepth];  // Transposed.
  for (int lane = 0; lane < kWarp; ++lane) {
    const auto& own = of<Fragments>(lanes, lane);
    for (int i = 0; i < 8; ++i) {
      const auto half = [&](unsigned pair) { return values[(pair >> (i % 2 * 16)) & 0xffffU]; };
      const int k = lane % 4 * 2 + i % 2;
      a[lane / 4 + i / 2 % 2 * 8][k + i / 4 * 8] = half(own.a[i / 2]);
      if (i < 4) b[lane / 4][k + i / 2 * 8] = half(own.b[i / 2]);
    }
  }
  // Most of a tile is padding on a small shape. Zeros times finite numbers leave a sum as it is.
  const auto all_are = [](const auto& line, auto test) { return std::ranges::all_of(line, test); };
  const auto is_zero = [](const Stored& x) { return x.value == 0; };
  const auto is_finite = [](const Stored& x) { return std::isfinite(x.value); };
  std::array<bool, 8> zero_columns{};
  std::array<bool, 8> finite_columns{};
  for (int column = 0; column < 8; ++column) {
    zero_columns[column] = all_are(b[column], is_zero);
    finite_columns[column] = all_are(b[column], is_finite);
  }
  for (int row = 0; row < 16; ++row) {
    const bool is_zero_row = all_are(a[row], is_zero);
    const bool is_finite_row = all_are(a[row], is_finite);
    for (int column = 0; column < 8; ++column) {
      if ((is_zero_row && finite_columns[column]) || (is_finite_row && zero_columns[column]))
        continue;
      std::array<Stored, kDepth> products;
      for (int k = 0; k < kDepth; ++k) products[k] = a[row][k] * b[column][k];
      float& c = of<Fragments>(lanes, row % 8 * 4 + column / 2).c[row / 8 * 2 + column % 2];
      c = zoo::add_block(zoo::kHopper, c, products);
    }
  }
}

}  // namespace

// The old contents go at once and the new come as late as they may, so both hazards show.
void copy_async(void* to, const void* from, bool wanted) {
  Copies& copies = own_copies();
  copies.pending.push_back({to, wanted ? gpu::load16(from) : uint4{}, copies.groups});
  gpu::store16(to, {~0U, ~0U, ~0U, ~0U});
}

void await_copies(int pending) {
  Copies& copies = own_copies();
  for (; !copies.pending.empty() && copies.pending.front().group < copies.groups - pending;
       copies.pending.pop_front()) {
    gpu::store16(copies.pending.front().to, copies.pending.front().bytes);
  }
}

void load_matrices(unsigned (&to)[4], const void* row, bool transposed) {
  require_aligned(row);
  MatrixLoad argument{to, static_cast<const std::uint16_t*>(row)};
  warp_operation(transposed ? load<true> : load<false>, &argument);
}

void mma(Format format, float (&c)[4], const unsigned (&a)[4], unsigned b0, unsigned b1) {
  Fragments argument{c, a, {b0, b1}};
  warp_operation(format == f16 ? multiply<f16> : multiply<bf16>, &argument);
}

}  // namespace kg::emulator

void kg::gpu::commit_copies() { ++emulator::own_copies().groups; }

std::uint64_t kg::gpu::nanoseconds() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
float __shfl_xor_sync(unsigned, float value, int distance) {
  kg::emulator::Shuffle argument{value, distance, 0};
  kg::emulator::warp_operation(kg::emulator::shuffle, &argument);
  return argument.result;
}
