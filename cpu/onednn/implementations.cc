#include "cpu/onednn/implementations.h"

#include <algorithm>
#include <string_view>

namespace kg::onednn {
namespace {

bool mentions(const dnnl::primitive_desc& primitive, std::string_view word) {
  return std::string_view(primitive.impl_info_str()).contains(word);
}

bool uses(dnnl::cpu_isa set) {
  const auto bits = static_cast<unsigned>(set);
  return (static_cast<unsigned>(dnnl::get_effective_cpu_isa()) & bits) == bits;
}

bool is_int8(const dnnl::primitive_desc& primitive) {
  return primitive.src_desc(0).get_data_type() == dnnl::memory::data_type::u8;
}

bool is_known_wrong(const dnnl::primitive_desc& primitive) {
  if (!is_int8(primitive)) return false;
  // The strided path mishandles a source zero point.
  if (mentions(primitive, "brgconv_strided")) return true;
  const bool may_saturate = mentions(primitive, "avx") || mentions(primitive, "sse");
  return safe_weight_bits() == 8 && may_saturate && !mentions(primitive, "vnni") &&
         !mentions(primitive, "avx10");
}

// These take seconds where others take a millisecond.
bool is_last_resort(const dnnl::primitive_desc& primitive) {
  return mentions(primitive, "ref") || (is_int8(primitive) && mentions(primitive, "conv:any"));
}

}  // namespace

dnnl::primitive_desc pick_implementation(dnnl::primitive_desc primitive, Pick pick,
                                         Context& context) {
  if (pick == Pick::default_only) return primitive;
  std::vector<dnnl::primitive_desc> candidates;
  for (bool offered = true; offered; offered = primitive.next_impl()) {
    if (is_known_wrong(primitive) || (is_last_resort(primitive) && !candidates.empty())) continue;
    dnnl_primitive_desc_t copy = nullptr;
    dnnl::error::wrap_c_api(dnnl_primitive_desc_clone(&copy, primitive.get()),
                            "cannot copy a descriptor");
    candidates.emplace_back().reset(copy);
  }
  return candidates.at(context.choose(static_cast<int>(candidates.size())));
}

bool are_all_implementations_reviewed() { return !uses(dnnl::cpu_isa::avx512_core); }

int safe_weight_bits() { return uses(dnnl::cpu_isa::avx512_core_vnni) ? 8 : 7; }

std::string bf16_absence(std::string_view target) {
  return uses(dnnl::cpu_isa::avx512_core_bf16)
             ? ""
             : "oneDNN does not use " + std::string(target) + " here";
}

const char* bf16_fault(const MatMulShape&) { return nullptr; }

const char* bf16_fault(const ConvShape& shape) {
  const Index group = shape.in_channels / shape.groups;
  const bool is_depthwise =
      !shape.transposed && shape.groups > 1 && group == 1 && shape.out_channels == shape.groups;
  return group % 2 == 1 && !is_depthwise
             ? "with an odd number of channels, oneDNN's bf16 lets a NaN spread to other outputs"
             : nullptr;
}

const char* int8_fault(const MatMulShape&) { return nullptr; }

const char* int8_fault(const ConvShape& shape) {
  const auto has_gap = [&](const Axis& axis) {
    return axis.extent() < axis.stride || shape.trailing_pad(axis) < 0;
  };
  if (!shape.transposed && shape.taps() == 1 && shape.w.stride > 1 && shape.w.in > 1 &&
      shape.w.out == 1)
    return "oneDNN's strided 1x1 int8 conv reads past an input that gives one column";
  return shape.transposed && std::ranges::any_of(shape.axes(), has_gap)
             ? "oneDNN's int8 deconv is wrong or crashes where an output gets no tap"
             : nullptr;
}

}  // namespace kg::onednn
