// C[batch..., m, n] = epilogue(A[batch..., m, k] * B[batch..., k, n]). B is the weights.
#pragma once
#include <vector>

#include <kernelgate/ops/epilogue.h>
#include <kernelgate/variant.h>

#pragma GCC visibility push(default)
namespace kg {

// Matrices are row-major.
struct MatMulShape {
  Index m = 1, n = 1, k = 1;
  // Of equal rank; a size of 1 broadcasts.
  std::vector<Index> a_batch = {}, b_batch = {};
  // If set, A is stored as [k, m], or B as [n, k].
  bool transpose_a = false, transpose_b = false;
  // Elements between stored rows. Matrices of a batch follow each other at that same row pitch.
  Index lda = 1, ldb = 1, ldc = 1;
  Epilogue epilogue = {};

  // The batch sizes of C, and their product.
  std::vector<Index> c_batch() const;
  Index batches() const { return product(c_batch()); }
  // Which matrices of A and B give matrix `batch` of C.
  Index a_matrix(Index batch) const;
  Index b_matrix(Index batch) const;
  // Elements from one matrix to the next.
  Index a_step() const { return (transpose_a ? k : m) * lda; }
  Index b_step() const { return (transpose_b ? n : k) * ldb; }
  Index c_step() const { return m * ldc; }
};

// The op, as a Variant names it.
struct MatMul {
  using Shape = MatMulShape;

  template <class A, class B, class C>
  struct Args : EpilogueArgs<A, B, C> {
    Args(const Shape& problem, const Binding& binding)
        : EpilogueArgs<A, B, C>(binding),
          shape(problem),
          a(binding.input<A>(kInput)),
          b(binding.input<B>(kWeights)),
          c(static_cast<C*>(binding.output)) {}

    // For code that serves every dot-product op.
    const A* input() const { return a; }
    const B* weights() const { return b; }
    C* output() const { return c; }

    const Shape& shape;
    const A* a;
    const B* b;
    C* c;
  };

  static const Op& op();
};

}  // namespace kg
#pragma GCC visibility pop
