// One oneDNN primitive with its arguments, ready to run again and again.
#pragma once
#include <unordered_map>

#include "cpu/onednn/descriptors.h"

namespace kg::onednn {

class Invocation {
 public:
  explicit Invocation(Context& context);

  dnnl::primitive_attr& attributes() { return attributes_; }
  void bind(int key, const dnnl::memory::desc& desc, const void* data);
  // Sets the attributes too, so call it before the primitive is described.
  void quantize(int operand, float scale, int zero);
  // Reorders constants into the layout that the primitive asks for.
  void bind_reordered(int key, const dnnl::memory::desc& given, const void* data,
                      const dnnl::memory::desc& layout);

  // An operand whose address comes with each call.
  struct Live {
    int key;
    dnnl::memory::desc desc;
  };
  void finish(const dnnl::primitive_desc_base& chosen, const std::vector<Live>& operands);
  // In the order of `finish`.
  void run(std::span<const void* const> addresses);

 private:
  template <class T>
  void bind_scalar(int key, T value);

  Context& context_;
  int threads_;
  dnnl::stream stream_{engine()};
  dnnl::primitive_attr attributes_;
  dnnl::primitive primitive_;
  std::unordered_map<int, dnnl::memory> memories_;
  std::vector<dnnl::memory> live_;
  std::vector<dnnl_exec_arg_t> arguments_;
};

}  // namespace kg::onednn
