#include "kernels/dot/eigen_product.h"

#include "kernels/target.h"

namespace kg {

void eigen_product(const double* a, const double* b, double* c, Index m, Index n, Index k) {
  static const auto widest = [] {
#ifdef __x86_64__
    if (instruction_set_absence(avx512.name).empty()) return eigen_product_avx512;
    if (instruction_set_absence(avx2.name).empty()) return eigen_product_avx2;
#endif
    return eigen_product_base;
  }();
  widest(a, b, c, m, n, k);
}

}  // namespace kg
