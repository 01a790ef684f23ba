// OpenBLAS's sgemm and sgemv. They are peers, since the library picks its kernels by machine.
#include <cblas.h>

#include <kernelgate/kernelgate.h>

namespace {

using Variant = kg::Variant<kg::MatMul, float>;

blasint size(kg::Index value) { return static_cast<blasint>(value); }

CBLAS_TRANSPOSE transpose_if(bool transposed) { return transposed ? CblasTrans : CblasNoTrans; }

void sgemm(const Variant::Args& x, kg::Context& context) {
  const kg::MatMulShape& s = x.shape;
  openblas_set_num_threads(context.threads());  // It would take every core.
  cblas_sgemm(CblasRowMajor, transpose_if(s.transpose_a), transpose_if(s.transpose_b), size(s.m),
              size(s.n), size(s.k), 1, x.a, size(s.lda), x.b, size(s.ldb), 0, x.c, size(s.ldc));
}

// The one row of C is the transpose of B times the one row of A.
void sgemv(const Variant::Args& x, kg::Context& context) {
  const kg::MatMulShape& s = x.shape;
  const blasint stored_rows = size(s.transpose_b ? s.n : s.k);
  const blasint stored_columns = size(s.transpose_b ? s.k : s.n);
  const blasint a_step = size(s.transpose_a ? s.lda : 1);
  openblas_set_num_threads(context.threads());
  cblas_sgemv(CblasRowMajor, transpose_if(!s.transpose_b), stored_rows, stored_columns, 1, x.b,
              size(s.ldb), x.a, a_step, 0, x.c, 1);
}

const kg::Registration kGemm = Variant{
    .name = "f32_openblas",
    .peer = true,
    .supports = kg::transposes | kg::strides,
    .run = sgemm,
};

const kg::Registration kGemv = Variant{
    .name = "f32_openblas_gemv",
    .peer = true,
    .supports = kg::transposes | kg::strides,
    .takes = {kg::one_of("m", {1})},
    .run = sgemv,
};

}  // namespace
