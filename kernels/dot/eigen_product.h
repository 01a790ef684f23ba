// Eigen's matrix product on row-major operands: c[m,n] = a[m,k] * b[k,n].
#pragma once
#include <kernelgate/format.h>

namespace kg {

// With the widest instructions that this CPU has.
void eigen_product(const double* a, const double* b, double* c, Index m, Index n, Index k);

// eigen_product_isa.cc, compiled once for each of these.
void eigen_product_base(const double* a, const double* b, double* c, Index m, Index n, Index k);
void eigen_product_avx2(const double* a, const double* b, double* c, Index m, Index n, Index k);
void eigen_product_avx512(const double* a, const double* b, double* c, Index m, Index n, Index k);

}  // namespace kg
