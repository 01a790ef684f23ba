#include <kernelgate/cuda.h>
#include <kernelgate/kernelgate.h>

#include "matmul.h"

// The pointers are device memory, and all work goes on the context's stream.
static const kg::Registration kMatMul = kg::Variant<kg::MatMul, kg::Half>{
    .name = "f16_own", .target = kg::cuda, .run = [](auto& x, auto& context) {
      launch_matmul_f16(x.a, x.b, x.c, x.shape.m, x.shape.n, x.shape.k, kg::stream_of(context));
    }};
