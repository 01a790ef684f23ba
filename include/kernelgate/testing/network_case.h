// The fluent case of include/kernelgate/testing/kernel_case.h, on a network in ONNX's text syntax
// or JSON:
//
//   EXPECT_TRUE(kg::NetworkCase(R"(<ir_version: 10, opset_import: ["" : 21]>
//                                  twice (float[2] x) => (float[2] y) { y = Add(x, x) })")
//                   .input("x", {1, 2}).expect("y", {2, 4}).run());
//
// Link kernelgate::model.
#pragma once
#include <kernelgate/testing/kernel_case.h>

#pragma GCC visibility push(default)
namespace kg {

class NetworkCase : public KernelCase {
 public:
  explicit NetworkCase(std::string network)
      : KernelCase("network", std::move(network), run_network_spec) {}
};

}  // namespace kg
#pragma GCC visibility pop
