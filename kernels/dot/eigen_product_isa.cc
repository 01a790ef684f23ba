// Built with instruction-set flags and with Eigen's namespace renamed, so that no inline function
// from here can replace another file's copy at link time. Use nothing but Eigen in it.
#include <Eigen/Core>

#include "kernels/dot/eigen_product.h"

namespace kg {

void KG_EIGEN_PRODUCT(const double* a, const double* b, double* c, Index m, Index n, Index k) {
  using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  Eigen::Map<Matrix>(c, m, n).noalias() =
      Eigen::Map<const Matrix>(a, m, k) * Eigen::Map<const Matrix>(b, k, n);
}

}  // namespace kg
