#include "models/lockstep.h"

#include <gmock/gmock.h>

#include "base/file.h"
#include "models/command/mixes.h"
#include "models/command/plan_file.h"
#include "models/inputs.h"
#include "models/onnx_file.h"
#include "models/rewrite.h"

namespace kg::model {
namespace {

using testing::ElementsAre;

Graph graph_of(const std::string& text, int opset = 21) {
  return parse_model("<ir_version: 10, opset_import: [\"\" : " + std::to_string(opset) + "]>" +
                     text);
}

Evaluation evaluate(const Graph& graph, const std::string& precision = "f32") {
  static const auto backend = local_backend();
  return run_in_lockstep(graph, complete_inputs(graph, {}, {}, 0), *backend,
                         {{"", offers_of(*backend, ""), precision}}, {});
}

std::vector<std::string> precisions(const Pass& pass) {
  std::vector<std::string> all;
  all.reserve(pass.layers.size());
  for (const Layer& layer : pass.layers)
    all.push_back(layer.available != nullptr ? layer.available->numerics.precision()
                  : layer.is_fused           ? "fused"
                                             : "reference");
  return all;
}

bool has_int8() {
  return std::ranges::any_of(registered_variants(),
                             [](auto& variant) { return variant.numerics.quantized(); });
}

TEST(Rewrite, SpeltOutNormsAndGelusBecomeOneLayerWithTheSameResult) {
  const Graph plain = graph_of(R"(g (float[3, 2] x) => (float[3, 2] y)
    <float two = {2}, float eps = {0.01}, float[2] gamma = {2, 3}, float[2] beta = {1, -1},
     float root = {1.41421356}, float one = {1}, float half = {0.5}> {
      mean = ReduceMean<axes = [-1]>(x)  d = Sub(x, mean)  square = Pow(d, two)
      variance = ReduceMean<axes = [-1]>(square)  v = Add(variance, eps)  s = Sqrt(v)  n = Div(d, s)
      scaled = Mul(n, gamma)  norm = Add(scaled, beta)
      a = Div(norm, root)  e = Erf(a)  gate = Add(e, one)  h = Mul(norm, half)  y = Mul(h, gate) })",
                               13);
  const Graph fused = rewritten(plain);
  ASSERT_EQ(fused.nodes.size(), 2);
  EXPECT_EQ(fused.nodes[0].op, "LayerNormalization");
  EXPECT_EQ(fused.nodes[1].op, "Gelu");
  EXPECT_GT(snr_db(evaluate(fused).outputs[0]->values, evaluate(plain).outputs[0]->values), 140);

  Graph cubed = plain;
  cubed.constants["two"] = std::make_shared<Value>(Value{.values = {4}});
  EXPECT_EQ(rewritten(cubed).nodes.size(), 10);
}

TEST(Lockstep, QuantizeDequantizePairsRunAsOneInt8Kernel) {
  if (!has_int8()) GTEST_SKIP() << "no int8 variant is built";
  const Graph graph = rewritten(graph_of(R"(g (float[1, 2, 5, 5] x) => (float[1, 2, 5, 5] y)
    <float s = {0.03}, int8 z = {-3}, int8[2, 2, 1, 1] w = {100, -50, 7, 90}, float[2] ws = {0.01037, 0.00213},
     int8[2] wz = {0, 0}, uint8 zero = {0}> {
      q = QuantizeLinear(x, s, z)  real = DequantizeLinear(q, s, z)
      weights = DequantizeLinear<axis = 0>(w, ws, wz)
      sums = Conv(real, weights)  active = Relu(sums)
      out = QuantizeLinear(active, s, zero)  y = DequantizeLinear(out, s, zero) })"));
  const Evaluation result = evaluate(graph);
  EXPECT_THAT(precisions(result.passes[0]),
              ElementsAre("int8", "fused", "int8", "fused", "fused", "int8"));
  EXPECT_EQ(result.passes[0].first_bad(), nullptr);
  EXPECT_GT(result.passes[0].snr_db, 45);
  EXPECT_EQ(result.outputs[0]->values,
            evaluate(graph_of(R"(g (float[1, 2, 5, 5] x) => (float[1, 2, 5, 5] y)
    <float s = {0.03}, int8 z = {-3}, int8[2, 2, 1, 1] w = {100, -50, 7, 90}, float[2] ws = {0.01037, 0.00213},
     int8[2] wz = {0, 0}, uint8 zero = {0}> {
      q = QuantizeLinear(x, s, z)  out = QLinearConv(q, s, z, w, ws, wz, s, zero)
      y = DequantizeLinear(out, s, zero) })"))
                .outputs[0]
                ->values);
}

TEST(Lockstep, Int8KeepsItsLossApartFromTheKernelsErrorAndCountsConversions) {
  if (!has_int8()) GTEST_SKIP() << "no int8 variant is built";
  const Pass pass = evaluate(rewritten(graph_of(R"(g (float[40, 40] x) => (float[40, 40] y) {
      a = MatMul(x, x)  b = Relu(a)  c = Add(b, b)  d = Add(c, x)  y = Neg(d) })")),
                             "int8")
                        .passes[0];
  EXPECT_THAT(precisions(pass), ElementsAre("int8", "fused", "int8", "f32", "reference"));
  const Layer& product = pass.layers[0];
  EXPECT_GT(product.kernel_db, 60);
  EXPECT_THAT(product.format_db,
              testing::Optional(testing::AllOf(testing::Gt(25), testing::Lt(50))));
  const auto converted = [&](int layer) {
    return std::ranges::count(pass.layers[layer].links, true, &Link::is_converted);
  };
  EXPECT_THAT((std::vector{converted(0), converted(1), converted(2), converted(3)}),
              ElementsAre(1, 0, 0, 1));
}

TEST(Inputs, SeededIndicesStayInsideTheirTable) {
  const Graph graph = graph_of(
      "g (int64[n] ids, int64[n] mask) => (float[n] y) <float[3] table = {1, 2, 3}> { y = "
      "Gather(table, ids) }");
  const Tensors inputs = complete_inputs(graph, {}, {{"n", 100}}, 0);
  EXPECT_THAT(std::set(inputs.at("ids")->values.begin(), inputs.at("ids")->values.end()),
              ElementsAre(0, 1, 2));
  EXPECT_THAT(inputs.at("mask")->values, testing::Each(1));
}

TEST(StoredPlan, OfFormatOneOpensWhole) {
  const char* path = KG_SAMPLES "/plan_1.json";
  EXPECT_EQ(plan_text(read_plan(path, {}, false)), read_text(path, 1U << 20U));
}

TEST(Mixes, ALayerIsNarrowedOnlyWhereThatRepaysItsConversions) {
  const std::vector<Option> cheap{{"f32", 10, 0}, {"int8", 4, 1e-4}};
  const std::vector<Option> touchy{{"f32", 30, 0}, {"int8", 4, 1e-1}};
  const MixModel model{{cheap, touchy, cheap, cheap},
                       {{-1, 0, 5}, {0, 1, 5}, {1, 2, 5}, {2, 3, 5}, {3, -1, 5}}};
  std::vector<std::vector<std::size_t>> found;
  for (const Mix& mix : frontier_of(model)) found.push_back(mix.choices);
  EXPECT_THAT(found, ElementsAre(ElementsAre(1, 1, 1, 1), ElementsAre(0, 0, 1, 1),
                                 ElementsAre(0, 0, 0, 0)));
}

}  // namespace
}  // namespace kg::model
