#include "kernels/dot/eigen_product.h"

#include <kernelgate/target.h>

namespace kg {

void eigen_product(const double* a, const double* b, double* c, Index m, Index n, Index k) {
  static const auto widest = [] {
#ifdef __x86_64__
    if (why_instruction_set_is_unavailable(avx512.name).empty()) return eigen_product_avx512;
    if (why_instruction_set_is_unavailable(avx2.name).empty()) return eigen_product_avx2;
#endif
    return eigen_product_base;
  }();
  widest(a, b, c, m, n, k);
}

}  // namespace kg
