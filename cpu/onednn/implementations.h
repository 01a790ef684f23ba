// Choosing among the implementations that oneDNN offers for one primitive.
#pragma once
#include "cpu/onednn/descriptors.h"

namespace kg::onednn {

enum class Pick : std::uint8_t { fastest, default_only };

// `fastest` autotunes over those that are not known to be wrong or hopelessly slow.
dnnl::primitive_desc pick_implementation(dnnl::primitive_desc primitive, Pick pick,
                                         Context& context);

// Whether all that `fastest` offers on this CPU have been through the edge sweep. For AVX-512, only
// the first for each shape has.
bool are_all_implementations_reviewed();

// Without VNNI, oneDNN adds pairs of products in 16 bits, and documents that they can saturate.
int safe_weight_bits();

// Why oneDNN will not use the bf16 instructions here; empty if it will.
std::string bf16_absence(std::string_view target);

// Why none of its fast int8 implementations gets this shape right, or null.
const char* int8_fault(const MatMulShape& shape);
const char* int8_fault(const ConvShape& shape);
// The same for bf16.
const char* bf16_fault(const MatMulShape& shape);
const char* bf16_fault(const ConvShape& shape);

}  // namespace kg::onednn
