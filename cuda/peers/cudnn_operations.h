// Our problems as operations of cuDNN's graph interface, which needs no GPU to check them. Tensors
// are numbered from 1, in the order that each comment gives.
#pragma once
#include <kernelgate/ops/attention.h>
#include <kernelgate/ops/conv.h>
#include <kernelgate/ops/elementwise.h>
#include <kernelgate/ops/row_ops.h>

#include "cuda/peers/cudnn_node.h"

namespace kg::cudnn {

// Why cuDNN cannot be asked, or null.
const char* refusal(const ConvShape& shape);
const char* refusal(const RowShape& shape);
const char* refusal(const UnaryShape& shape);
const char* refusal(const AttentionShape& shape);

// x, w, y. A deconvolution takes the backward_filter. The result is multiplied by `scale`.
Node convolution(const ConvShape& shape, Format format, float scale = 1);
// x, y, epsilon as a float on the host, gamma and, if it centres, beta.
Node normalization(const RowShape& shape, Format format, bool centres);
// x, y.
Node activation(const UnaryShape& shape, Format format, cudnnPointwiseMode_t mode);
// q, k, v, y, and the scale of the scores as a float on the host.
Node attention(const AttentionShape& shape, Format format);

}  // namespace kg::cudnn
