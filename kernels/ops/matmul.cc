#include <kernelgate/ops/matmul.h>

#include <fmt/format.h>

#include <kernelgate/broadcast.h>
#include <kernelgate/error.h>
#include <kernelgate/sweep.h>

#include "kernels/dot/lowering.h"
#include "kernels/dot/problem.h"
#include "kernels/ops/conv/text.h"

namespace kg {
namespace {

constexpr std::size_t kMostBatchDims = 10;

std::vector<Index> matrices(std::vector<Index> batch, Index rows, Index columns,
                            bool transposed = false) {
  batch.insert(batch.end(), {transposed ? columns : rows, transposed ? rows : columns});
  return batch;
}

MatMulShape dense(MatMulShape shape) {
  shape.lda = shape.transpose_a ? shape.m : shape.k;
  shape.ldb = shape.transpose_b ? shape.k : shape.n;
  shape.ldc = shape.n;
  return shape;
}

using Stride = std::pair<const char*, Index MatMulShape::*>;
constexpr std::array kStrides{Stride{"lda", &MatMulShape::lda}, Stride{"ldb", &MatMulShape::ldb},
                              Stride{"ldc", &MatMulShape::ldc}};

std::string strides_text(const MatMulShape& shape) {
  const MatMulShape tight = dense(shape);
  std::string text;
  for (const auto& [key, stride] : kStrides) {
    if (shape.*stride > tight.*stride) text += fmt::format(",{}={}", key, shape.*stride);
  }
  return text;
}

std::string text_of(const MatMulShape& s) {
  return fmt::format("{}:{}{}{}{}{}", sizes_text(matrices(s.a_batch, s.m, s.k)),
                     sizes_text(matrices(s.b_batch, s.k, s.n)), s.transpose_a ? ",ta" : "",
                     s.transpose_b ? ",tb" : "", strides_text(s), s.epilogue.text());
}

DotGeometry geometry_of(const MatMulShape& s) {
  const auto operand = [](const char* name, std::vector<Index> dims, Index row_stride) {
    product(std::array{product(dims) / dims.back(), row_stride});  // Refuses an overflow.
    return Operand{.name = name, .dims = std::move(dims), .row_stride = row_stride};
  };
  return {.input = operand("a", matrices(s.a_batch, s.m, s.k, s.transpose_a), s.lda),
          .weights = operand("b", matrices(s.b_batch, s.k, s.n, s.transpose_b), s.ldb),
          .output = operand("c", matrices(s.c_batch(), s.m, s.n), s.ldc),
          .epilogue = s.epilogue,
          .channels = s.n,
          .run = s.k,
          .longest = s.k,
          .input_channels = s.k,
          .input_channel_step = s.transpose_a ? s.m : 1};
}

class MatMulProblem final : public DotProblem {
 public:
  explicit MatMulProblem(const MatMulShape& shape)
      : DotProblem(geometry_of(shape)), shape_(shape) {}

  std::string text() const override { return text_of(shape_); }
  const void* shape() const override { return &shape_; }
  Features features() const override {
    return batches.when(shape_.batches() > 1) |
           transposes.when(shape_.transpose_a || shape_.transpose_b) |
           strides.when(!strides_text(shape_).empty()) | shape_.epilogue.features();
  }
  double operations() const override {
    return 2 * static_cast<double>(shape_.batches() * shape_.m * shape_.n) *
           static_cast<double>(shape_.k);
  }
  double scratch_elements() const override {
    return static_cast<double>(shape_.batches()) * sizeof(Product) / sizeof(float);
  }

  std::vector<std::string> simpler() const override {
    std::vector<std::string> texts;
    const auto propose = [&](auto change) {
      MatMulShape shape = shape_;
      change(shape);
      texts.push_back(text_of(dense(shape)) + strides_text(shape_));
      texts.push_back(text_of(dense(shape)));
    };
    propose([](MatMulShape& s) { s.a_batch = s.b_batch = {}; });
    propose([](MatMulShape& s) { s.transpose_a = false; });
    propose([](MatMulShape& s) { s.transpose_b = false; });
    for (const Epilogue& epilogue : shape_.epilogue.simpler()) {
      propose([&](MatMulShape& s) { s.epilogue = epilogue; });
    }
    for (std::size_t dim = 0; dim < shape_.a_batch.size(); ++dim) {
      for (const Index size : smaller_sizes(shape_.c_batch()[dim])) {
        propose([&](MatMulShape& s) {
          s.a_batch[dim] = std::min(s.a_batch[dim], size);
          s.b_batch[dim] = std::min(s.b_batch[dim], size);
        });
      }
    }
    for (const auto dim : {&MatMulShape::m, &MatMulShape::n, &MatMulShape::k}) {
      for (const Index size : smaller_sizes(shape_.*dim)) {
        propose([&](MatMulShape& s) { s.*dim = size; });
      }
    }
    return texts;
  }

  std::vector<NamedSize> sizes() const override {
    const MatMulShape& s = shape_;
    const bool has_batch = !s.a_batch.empty();
    return {{"batch", has_batch ? s.c_batch().front() : 1, has_batch ? kLongAxis : 0},
            {"m", s.m, kLongerAxis},
            {"n", s.n, kLongerAxis},
            {"k", s.k, kLongerAxis},
            {"ta", s.transpose_a ? 1 : 0},
            {"tb", s.transpose_b ? 1 : 0}};
  }

  // Rows keep the gaps between them.
  std::string resized(std::span<const Index> values) const override {
    MatMulShape other = shape_;
    if (other.a_batch.empty() && values[0] != 1) other.a_batch = other.b_batch = {1};
    if (!other.a_batch.empty()) {
      const Index old = other.c_batch().front();
      for (Index* size : {&other.a_batch.front(), &other.b_batch.front()})
        *size = *size == old ? values[0] : *size;
    }
    other.m = values[1];
    other.n = values[2];
    other.k = values[3];
    other.transpose_a = values[4] != 0;
    other.transpose_b = values[5] != 0;
    other = dense(other);
    const MatMulShape tight = dense(shape_);
    for (const auto& [key, stride] : kStrides) other.*stride += shape_.*stride - tight.*stride;
    return text_of(other);
  }

 private:
  Lowering dense_lowering() const override { return lower(dense(shape_)); }

  MatMulShape shape_;
};

MatMulShape parse_operands(std::string_view body) {
  const auto operands = split(body, ':');
  if (operands.size() != 2 && operands.size() != 3)
    throw InputError("a matmul is written MxK:KxN, such as 128x768:768x64");
  std::vector<Index> a = parse_sizes(operands[0], "each size of A");
  std::vector<Index> b = parse_sizes(operands[1], "each size of B");
  if (a.size() < 2 || a.size() != b.size() || a.size() > kMostBatchDims + 2) {
    throw InputError(
        fmt::format("A and B need the same number of sizes, from 2 to {}", kMostBatchDims + 2));
  }
  const std::size_t rank = a.size() - 2;
  if (a.back() != b[rank]) {
    throw InputError(fmt::format("the Ks disagree: A has {} and B has {}", a.back(), b[rank]));
  }
  MatMulShape shape{.m = a[rank], .n = b.back(), .k = a.back()};
  shape.a_batch.assign(a.begin(), a.end() - 2);
  shape.b_batch.assign(b.begin(), b.end() - 2);
  const std::vector<Index> c = matrices(shape.c_batch(), shape.m, shape.n);
  if (operands.size() == 3 && parse_sizes(operands[2], "each size of C") != c)
    throw InputError(fmt::format("C must be {}, as A and B make it", sizes_text(c)));
  return shape;
}

std::unique_ptr<Problem> parse(Descriptor& descriptor, Index batch) {
  const std::string& body = descriptor.body();
  MatMulShape shape;
  if (!body.contains("oc")) {
    shape = parse_operands(body);
  } else {
    const InnerProduct layer = parse_inner_product(body);
    shape = {.m = batch != 0 ? batch : layer.batch, .n = layer.outputs, .k = layer.inputs};
  }
  if (batch != 0 && !shape.a_batch.empty()) {
    const Index old = shape.c_batch().front();
    if (shape.a_batch.front() == old) shape.a_batch.front() = batch;
    if (shape.b_batch.front() == old && old != 1) shape.b_batch.front() = batch;
  }
  shape.transpose_a = descriptor.take_flag("ta");
  shape.transpose_b = descriptor.take_flag("tb");
  shape = dense(shape);
  for (const auto& [key, stride] : kStrides) {
    if (const auto value = descriptor.take_value(key)) {
      shape.*stride = parse_integer(*value, key, shape.*stride);
    }
  }
  shape.epilogue = Epilogue::parse(descriptor);
  return std::make_unique<MatMulProblem>(shape);
}

// Plain shapes carry the tails, so that a variant with no optional feature meets them all.
void add_plain_edges(std::uint64_t seed, std::vector<std::string>& texts) {
  const auto add = [&](Index m, Index n, Index k) {
    texts.push_back(text_of(dense({.m = m, .n = n, .k = k})));
  };
  const Random random(seed);
  for (Index size = 1; size <= 130; ++size) {
    add(random.between(size, 1, 7), size, random.between(~size, 1, 12));
    if (size <= 70) add(random.between(size, 2, 7), random.between(~size, 1, 20), size);
    if (size <= 34) add(size, random.between(size, 1, 40), random.between(~size, 2, 12));
  }
  const Levels tails = varied({1, 2, 3, 4, 7, 8, 9, 16, 17, 31, 33, 64, 65}, seed);
  for (const Levels& row : pairwise({tails, tails, tails}, seed)) add(row[0], row[1], row[2]);
  for (const Index k : varied(around_powers_of_two(128, 16384), seed))
    add(k % 5 + 2, k % 19 + 1, k);
  for (const Index size : varied(around_powers_of_two(128, 2048), seed)) {
    add(size, size % 7 + 2, size % 11 + 2);
    add(size % 7 + 2, size, size % 11 + 2);
  }
  const Levels blocks = varied({131, 197, 263, 521}, seed);
  add(blocks[2], blocks[0], blocks[3]);
  add(blocks[0], blocks[3], blocks[1]);
  add(65537, 2, 3);
  add(2, 65537, 3);
}

// Each feature comes alone as well as with others, since a variant may support only one.
void add_feature_edges(std::uint64_t seed, std::vector<std::string>& texts) {
  const std::vector<std::array<Levels, 2>> batches{
      {{{3}, {3}}}, {{{2}, {1}}}, {{{1}, {3}}}, {{{2, 1}, {1, 3}}}, {{{2, 3}, {2, 1}}}};
  const Levels sizes = varied({1, 5, 17, 70}, seed);
  enum Feature : std::uint8_t { kBatches, kTransposes, kStrided, kEpilogue, kAll };
  for (const Feature only : {kBatches, kTransposes, kStrided, kEpilogue, kAll}) {
    const Levels kinds{0, 1, 2, 3, 4};
    for (const Levels& row : pairwise({sizes, sizes, sizes, kinds, kinds, kinds}, seed + only)) {
      const auto uses = [&](Feature feature) { return only == feature || only == kAll; };
      MatMulShape shape{.m = row[0], .n = row[1], .k = row[2]};
      if (uses(kBatches)) {
        shape.a_batch = batches[row[3]][0];
        shape.b_batch = batches[row[3]][1];
      }
      shape.transpose_a = uses(kTransposes) && row[4] % 3 != 0;
      shape.transpose_b = uses(kTransposes) && row[4] % 3 != 1;
      shape = dense(shape);
      for (Index i = 0; i < 3 && uses(kStrided); ++i) {
        if (row[4] == i || row[4] > 2) shape.*kStrides[i].second += 1 + row[3] * 3 + i;
      }
      texts.push_back(text_of(shape) + (uses(kEpilogue) ? epilogue_samples()[row[5]] : ""));
    }
  }
  // A kernel that splits a long sum must still finish it only once.
  for (const std::string& epilogue : epilogue_samples())
    texts.push_back("7x4099:4099x19" + epilogue);
  texts.emplace_back("65537x1x2:65537x2x1");
}

std::vector<std::string> edges(std::uint64_t seed) {
  std::vector<std::string> texts;
  add_plain_edges(seed, texts);
  add_feature_edges(seed, texts);
  return texts;
}

std::vector<Edge> further_edges(std::uint64_t seed) {
  std::vector<Edge> edges = long_axes(MatMul::op(), {"1x2:2x2"}, seed);
  for (const char* text :
       {"65541x3:3x2,ta", "2x3:3x65541,tb", "2x65541:65541x3,tb", "2x3:3x65541,bias",
        "65541x2x3:1x3x2", "1x2x3:65541x3x2", "515x1029:1029x521", "1031x67:67x1033",
        "2x2053:2053x1029,tb", "67x67x65:67x65x69"}) {
    edges.push_back({text, true});
  }
  edges.push_back({"2x1x2x1x2x1x2x1x2x1x2x3:1x2x1x2x1x2x1x2x1x2x3x2"});
  const Levels smallest{1, 2, 3};
  for (const Levels& row : crossed({smallest, smallest, smallest})) {
    for (const char* attributes : {"", ",ta", ",tb", ",ta,tb", ",bias"})
      edges.push_back({text_of(dense({.m = row[0], .n = row[1], .k = row[2]})) + attributes});
  }
  const Levels sizes = varied({1, 5, 17, 70}, seed);
  for (const Levels& row : pairwise({sizes, sizes, sizes, {0, 1, 2, 3, 4}}, seed))
    edges.push_back(
        {text_of(dense({.m = row[0], .n = row[1], .k = row[2]})) + fused_add_samples()[row[3]]});
  for (const std::string& fused : epilogue_samples()) {
    for (const char* text : {"3x5:5x2053", "1031x3:3x5"}) edges.push_back({text + fused});
  }
  for (const std::string& fused : fused_add_samples()) {
    for (const char* text :
         {"7x4099:4099x19", "3x5:5x2053", "1031x3:3x5", "3x5x9:3x9x17", "5x9:9x17,ldc=23"})
      edges.push_back({text + fused});
  }
  return edges;
}

}  // namespace

std::vector<Index> MatMulShape::c_batch() const { return broadcast(a_batch, b_batch); }

Index MatMulShape::a_matrix(Index batch) const {
  return broadcast_source(batch, c_batch(), a_batch);
}
Index MatMulShape::b_matrix(Index batch) const {
  return broadcast_source(batch, c_batch(), b_batch);
}

Lowering lower(const MatMulShape& s) {
  Lowering lowering{.box = {.images = product(s.a_batch),
                            .size = {1, 1, s.m},
                            .padded = {1, 1, s.m},
                            .channels = s.k,
                            .image_step = s.a_step(),
                            .pixel_step = s.transpose_a ? 1 : s.lda,
                            .channel_step = s.transpose_a ? s.lda : 1},
                    .columns = s.n,
                    .column_step = s.transpose_b ? s.ldb : 1,
                    .depth_step = s.transpose_b ? 1 : s.ldb};
  // Batches that share B are just more rows.
  const Index batches = s.batches();
  const Index shared = product(s.b_batch) == 1 ? batches : 1;
  for (Index batch = 0; batch < batches; batch += shared) {
    Product part{.origin = {s.a_matrix(batch) * s.m * s.k, batch * s.c_step()},
                 .taps = {{0, s.b_matrix(batch) * s.b_step()}},
                 .run = s.k};
    part.dims.back() = {shared * s.m, {s.k, s.ldc}};
    lowering.products.push_back(std::move(part));
  }
  return lowering;
}

const Op& MatMul::op() {
  static constexpr Op kOp{"matmul", parse, edges, 1, {}, further_edges};
  return kOp;
}

}  // namespace kg
