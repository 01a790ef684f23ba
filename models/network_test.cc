// Inline networks, on the built-in CPU variants.
#include <gmock/gmock.h>

#include <kernelgate/testing/network_case.h>

namespace kg {
namespace {

using testing::HasSubstr;

std::string network(const std::string& graph) {
  return "<ir_version: 10, opset_import: [\"\" : 21]>\n" + graph;
}

std::string complaint(const KernelCase& one) { return one.run().message(); }

KernelCase mixed() {
  return NetworkCase(network(R"(
    mixed (float[2, 2] x, uint8[2] q) => (float[2, 1] y, uint8[2, 1] coarse, int64[2] shape)
    <float[2, 1] w = {3, 4}, float half = {0.5}, uint8 ten = {10}, int64[2] column = {2, 1}> {
      product = MatMul(x, w)
      real = DequantizeLinear(q, half, ten)
      upright = Reshape(real, column)
      y = Add(product, upright)
      coarse = QuantizeLinear(y, half, ten)
      shape = Shape(y)
    })"))
      .input("x", {1, 2, 0, -1})
      .input("q", Values(u8, {2}, {12, 8}).quantized(0.5, 10))
      .expect("y", Values(f32, {2, 1}, {12, -5}))
      .expect("coarse", Values(u8, {2, 1}, {34, 0}).quantized(0.5, 10))
      .expect("shape", {2, 1});
}

TEST(NetworkCase, TakesNamedTensorsOfMixedTypes) {
  EXPECT_TRUE(mixed().run());
  EXPECT_TRUE(mixed().variant("f32_eigen").tolerance(exactly()).run());
}

TEST(NetworkCase, ChecksValuesShapesTypesAndScales) {
  EXPECT_THAT(complaint(mixed().expect("y", {12, -6})), HasSubstr("[1, 0] is -5, expected -6"));
  EXPECT_THAT(complaint(mixed().expect("y", Values(f32, {1, 2}, {12, -5}))),
              HasSubstr("y has the shape [2, 1], expected [1, 2]"));
  EXPECT_THAT(complaint(mixed().expect("coarse", Values(s8, {2, 1}, {34, 0}))),
              HasSubstr("it is uint8, not s8"));
  EXPECT_THAT(complaint(mixed().expect("coarse", Values({34, 0}).quantized(0.25, 10))),
              HasSubstr("scale 0.5 and zero point 10, not 0.25 and 10"));
  EXPECT_THAT(complaint(mixed().input("q", Values({12, 8}).quantized(0.5, 9))),
              HasSubstr("not 0.5 and 9"));
  EXPECT_THAT(complaint(mixed().input("x", Values(f32, {4}, {1, 2, 3, 4}))),
              HasSubstr("must have the shape [2, 2], not [4]"));
  EXPECT_THAT(complaint(mixed().expect("z", {1})), HasSubstr("no output z, only y, coarse, shape"));
}

TEST(NetworkCase, TakesJson) {
  EXPECT_TRUE(NetworkCase(R"({"irVersion": 10, "opsetImport": [{"version": 21}], "graph": {
      "node": [{"opType": "MatMul", "input": ["x", "x"], "output": ["y"]}],
      "input": [{"name": "x", "type": {"tensorType": {"elemType": 1}}}], "output": [{"name": "y"}]}})")
                  .input("x", Values(f32, {2, 2}, {1, 2, 3, 4}))
                  .expect("y", {7, 10, 15, 22})
                  .run());
}

TEST(NetworkCase, IsNoPassIfNoVariantRan) {
  EXPECT_THAT(complaint(NetworkCase(network("g (float[2] x) => (float[2] y) { y = Neg(x) }"))),
              HasSubstr("no node ran on a variant"));
}

TEST(NetworkCase, NodesNeedNotBeInOrder) {
  EXPECT_TRUE(
      NetworkCase(network("g (float[1, 1] x) => (float[1, 1] y) { y = Neg(t) t = MatMul(x, x) }"))
          .input(0, {3})
          .expect(0, {-9})
          .run());
}

TEST(NetworkCase, NamesWhatIsWrongWithAGraph) {
  for (const auto& [nodes, cause] : std::map<std::string, std::string>{
           {"[a] t = Neg(y) [b] y = Add(t, x)", "node 'a' is on a cycle"},
           {"[a] y = Neg(ghost)", "node 'a' reads 'ghost', which nothing provides"},
           {"y = Neg(x) [again] y = Abs(x)", "node 'again' makes 'y', which exists already"},
           {"t = Neg(x)", "nothing provides the output 'y'"},
           {"[a] t = Foo(x) [b] y = acme.Bar(t)",
            "unknown ops: Foo (node 'a'), acme.Bar (node 'b')"},
           {"[a] y = Add(x)", "node 'a': "},
           {"[a] y = Concat<axis = 3>(x, x)", "node 'a' (Concat): the shape [2] has no axis 3"},
           {"i = Constant<value_int = 2>() [a] y = Gather(x, i)",
            "the index 2 is outside an axis of 2"},
           {"s = Constant<value_ints = [99999999, 99999999, 2]>() [a] y = Expand(x, s)",
            "past the limits"},
           {"y = " + std::string(200, '('), "nests deeper than 100"}}) {
    EXPECT_THAT(complaint(NetworkCase(network("g (float[2] x) => (float[2] y) { " + nodes + " }"))),
                HasSubstr(cause));
  }
}

}  // namespace
}  // namespace kg
