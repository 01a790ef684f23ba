#include "kernels/ops/conv/edges.h"

#include <kernelgate/sweep.h>

#include "kernels/ops/conv/text.h"

namespace kg {
namespace {

struct Channels {
  Index groups, in, out;  // Channels are per group.
};

class Sweep {
 public:
  Sweep(bool transposed, std::uint64_t seed) : transposed_(transposed), seed_(seed) {}

  std::vector<std::string> texts() && {
    add_tails();
    add_geometry();
    add_usual_layers();
    add_long_sums();
    return std::move(texts_);
  }

  std::vector<std::string> further_texts() && {
    add_fast_paths();
    add_same_padding();
    add_wide_strides();
    add_fused_adds();
    return std::move(texts_);
  }

 private:
  // Libraries treat an axis of 1, 2 or 3 apart in each of their special kernels.
  void add_fast_paths() {
    const Levels smallest{1, 2, 3};
    for (const Levels& row : crossed({smallest, smallest, smallest})) {
      const auto [height, width, channels] = std::tuple(row[0], row[1], row[2]);
      const Index batch = 1 + (height + width + channels) % 2;
      for (const Index stride : {1, 2}) {
        // One group would not be taken for depthwise, so a vector's worth stands in for it.
        add(batch, {channels == 1 ? 16 : channels, 1, 1},
            {usual(height, 3, stride), usual(width, 3, stride)});
        for (const Index kernel : {1, 3}) {
          for (const Index outputs : stride == 1 ? smallest : Levels{channels})
            add(batch, {1, channels, outputs},
                {usual(height, kernel, stride), usual(width, kernel, stride)});
        }
        // In 1-D, the height stands for the kernel.
        add(batch, {1, channels, 4 - channels}, {usual(width, height, stride)});
        if (channels > 1) add(batch, {channels, 1, 1}, {usual(width, height, stride)});
      }
    }
  }

  void add_same_padding() {
    const Levels smallest{1, 2, 3};
    for (const Levels& row : crossed({{1, 2, 3, 4, 5, 7}, {1, 2}, smallest, smallest})) {
      const Index kernel = row[0];
      const Index stride = row[1];
      const auto same = [&](Index in) {
        Axis axis{.in = in,
                  .out = transposed_ ? in * stride : divide_up(in, stride),
                  .kernel = kernel,
                  .stride = stride};
        axis.pad = std::max<Index>(ConvShape{transposed_}.total_padding(axis), 0) / 2;
        return axis;
      };
      add(1, {1, 2, 3}, {same(row[2]), same(row[3])});
      if (kernel % 2 == 1) add(1, {3, 1, 1}, {same(row[2]), same(row[3])});
    }
  }

  // The whole image, or the whole output, is smaller than one stride.
  void add_wide_strides() {
    for (const Levels& row : crossed({{1, 2}, {3, 4, 5}, {3, 4}})) {
      const Axis wide = axis(row[0], row[1], row[2], row[1] / 2, (row[1] - 1) / 2);
      add(1, {1, 2, 3}, {wide, usual(2, 1)});
      add(1, {1, 2, 3}, {usual(2, 1), wide});
    }
  }

  void add_fused_adds() {
    const std::vector<Channels> ratios{{1, 3, 17}, {1, 515, 5}, {19, 1, 1}, {2, 4, 8}};
    for (const Levels& row : pairwise({{0, 1, 2, 3}, {1, 3}, {1, 2}, {0, 1, 2, 3, 4}}, seed_))
      add(1, ratios[row[0]], {usual(3, row[1], row[2]), usual(5, row[1], row[2])},
          fused_add_samples()[row[3]]);
    // An epilogue must find its place in an output of many tiles.
    for (const std::string& fused :
         {epilogue_samples().back(), fused_add_samples()[0], fused_add_samples()[1]}) {
      add(1, {1, 2, 1029}, {usual(2, 3), usual(3, 3)}, fused);
      add(2, {1, 2, 3}, {usual(19, 3), usual(37, 3)}, fused);
    }
  }

  // Grows the input until there is an output.
  Axis axis(Index in, Index kernel, Index stride, Index pad, Index trailing,
            Index dilation = 1) const {
    Axis axis{.in = in, .kernel = kernel, .stride = stride, .pad = pad, .dilation = dilation};
    while ((axis.out = output_size(axis, trailing, transposed_)) < 1) ++axis.in;
    return axis;
  }
  Axis usual(Index in, Index kernel, Index stride = 1) const {
    return axis(in, kernel, stride, (kernel - 1) / 2, (kernel - 1) / 2);
  }

  void add(Index batch, Channels channels, std::vector<Axis> axes,
           const std::string& epilogue = "") {
    const auto rank = static_cast<int>(axes.size());
    axes.insert(axes.begin(), 3 - rank, Axis{});
    texts_.push_back(
        conv_text({transposed_, rank, batch, channels.groups, channels.groups * channels.in,
                   channels.groups * channels.out, axes[0], axes[1], axes[2]}) +
        epilogue);
  }

  void add_tails() {
    const Random random(seed_);
    for (Index size = 1; size <= 66; ++size) {
      const Index few = random.between(size, 1, 5);
      // With one tap, the sum itself takes every length.
      for (Index kernel = 1; kernel <= (size <= 34 ? 3 : 1); kernel += 2) {
        add(1, {1, size, few}, {usual(2, kernel), usual(3, kernel)});
        add(1, {1, few, size}, {usual(2, kernel), usual(3, kernel)});
      }
      if (size <= 34) add(1, {size, 1, 1}, {usual(2, 3), usual(few + 1, 3)});
      if (size <= 18) add(1, {1, few, 3}, {usual(19 - size, 3), usual(size, 3)});
    }
    const Levels channels = varied({1, 8, 15, 17, 33, 65}, seed_);
    for (const Levels& row :
         pairwise({channels, channels, varied({1, 5, 7, 13}, seed_), {1, 3}}, seed_)) {
      add(1, {1, row[0], row[1]}, {usual(2, row[3]), usual(row[2], row[3])});
    }
    add(65537, {1, 1, 1}, {usual(1, 1)});
  }

  void add_geometry() {
    const std::vector<Channels> ratios{{1, 3, 5}, {1, 8, 1}, {1, 16, 17}, {2, 3, 2},
                                       {5, 1, 1}, {3, 1, 2}, {2, 8, 4}};
    // Input, kernel, stride, leading and trailing padding, dilation.
    const std::vector<Levels> window{varied({1, 2, 5, 8}, seed_),
                                     {1, 2, 3, 4, 5, 7},
                                     {1, 2, 3},
                                     {0, 1, 2, 4},
                                     {-1, 0, 1, 3},
                                     {1, 2, 3}};
    const std::vector<Levels> small_window{{1, 3, 4}, {1, 2, 3}, {1, 2}, {0, 1}, {0, 1}, {1, 2}};
    for (const int rank : {1, 2, 3}) {
      std::vector<Levels> factors{{1, 2}, {0, 1, 2, 3, 4, 5, 6}};
      for (int i = 0; i < rank; ++i) {
        const auto& levels = rank == 3 ? small_window : window;
        factors.insert(factors.end(), levels.begin(), levels.end());
      }
      Index count = 0;
      for (const Levels& row : pairwise(factors, seed_)) {
        std::vector<Axis> axes;
        std::vector<Axis> undilated;
        for (auto at = row.begin() + 2; at != row.end(); at += 6) {
          axes.push_back(axis(at[0], at[1], at[2], at[3], at[4], at[5]));
          undilated.push_back(
              axis(at[0], at[1], at[2], std::min(at[3], at[1] - 1), std::min(at[4], at[1] - 1)));
        }
        add(row[0], ratios[row[1]], axes);
        // Libraries keep their fast paths for dense kernels with modest padding.
        if (rank == 2) add(row[0], ratios[row[1]], undilated, epilogue(count++));
      }
    }
  }

  // Square windows with centred padding, for which kernels are specialised.
  void add_usual_layers() {
    const std::vector<Channels> ratios{{1, 3, 16}, {1, 16, 3}, {1, 32, 32}, {24, 1, 1}, {4, 4, 4}};
    Index count = 0;
    for (const Levels& row :
         pairwise({{0, 1, 2, 3, 4}, {1, 2, 3, 4, 5, 7, 9}, {1, 2, 3, 4}, varied({4, 7, 10}, seed_)},
                  seed_)) {
      const Index in = transposed_ ? (row[3] + row[2] - 1) / row[2] + 2 : row[3] * row[2];
      const std::vector axes{usual(in, row[1], row[2]), usual(in + 1, row[1], row[2])};
      add(1, ratios[row[0]], axes);
      add(1, ratios[row[0]], axes, epilogue_samples()[count++ % epilogue_samples().size()]);
    }
  }

  void add_long_sums() {
    for (const Index channels : varied(around_powers_of_two(128, 16384), seed_)) {
      const Index kernel = channels < 1100 ? 3 : 1;
      add(1, {1, channels, channels % 5 + 2}, {usual(2, kernel), usual(3, kernel)});
    }
    for (const std::string& fused : epilogue_samples())
      add(1, {1, 515, 5}, {usual(3, 3), usual(3, 3)}, fused);
    add(1, {1, 3, 259}, {usual(2, 3), usual(3, 3)});
    add(2, {1, 5, 7}, {usual(19, 3), usual(37, 3)});
  }

  // Every other shape stays plain.
  static std::string epilogue(Index count) {
    return count % 2 == 0 ? "" : epilogue_samples()[count / 2 % epilogue_samples().size()];
  }

  bool transposed_;
  std::uint64_t seed_;
  std::vector<std::string> texts_;
};

}  // namespace

std::vector<std::string> conv_edges(bool transposed, std::uint64_t seed) {
  return Sweep(transposed, seed).texts();
}

std::vector<Edge> further_conv_edges(const Op& op, bool transposed, std::uint64_t seed) {
  std::vector<Edge> edges;
  for (std::string& text : Sweep(transposed, seed).further_texts())
    edges.push_back({std::move(text)});
  edges.append_range(
      long_axes(op, {"mb1ic2oc2ih1iw2kh1kw1", "mb1ic1oc1ih2kh3ph1", "mb1ic1oc1iw3kw2"}, seed));
  for (const char* text :
       {"mb1ic1oc2id65541ih1iw1kd2kh1kw1", "mb1ic2oc65541iw2kw1,bias",
        "mb2ic67oc35ih35iw37kh3kw3ph1pw1", "mb1ic259oc131ih9iw11kh3kw3sh2sw2ph1pw1",
        "mb3ic131oc67ih19kh1", "g131mb1ic131oc131ih57kh3ph1"}) {
    edges.push_back({text, true});
  }
  return edges;
}

}  // namespace kg
