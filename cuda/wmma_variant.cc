#include "cuda/cuda_device.h"
#include "cuda/wmma_matmul.h"

namespace kg {
namespace {

const Registration kWmma = Variant<MatMul, Half>{
    .name = "f16_wmma",
    .target = cuda,
    .arithmetic = {.truncating = true},
    .supports = every_shape,
    .rejects =
        [](auto& shape) {
          return WmmaMatMul(shape).tiles > kLargestSize ? "more tiles than a grid holds" : nullptr;
        },
    .prepare =
        [](auto& constants, Context& context) {
          const MatMulShape& shape = constants.shape;
          std::vector<Index> starts;
          for (Index batch = 0, batches = shape.batches(); batch < batches; ++batch) {
            starts.push_back(shape.a_matrix(batch) * shape.a_step());
            starts.push_back(shape.b_matrix(batch) * shape.b_step());
          }
          auto* table = context.allocate<Index>(std::ssize(starts));
          context.device().upload(table, starts.data(), std::ssize(starts) * Index{sizeof(Index)});
          return [matmul = WmmaMatMul(shape), table, stream = stream_of(context)](auto& x) mutable {
            matmul.starts = table;
            matmul.a = x.a;
            matmul.b = x.b;
            matmul.bias = x.bias;
            matmul.c = x.c;
            launch(matmul, stream);
          };
        }};

}  // namespace
}  // namespace kg
