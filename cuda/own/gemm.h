#pragma once
#include "cuda/own/launcher.h"
#include "cuda/own/stencil.h"

namespace kg::gpu {

template <class T>
Launcher<T> prepare_gemm(const Stencil& stencil, const Epilogue& epilogue, const T* bias,
                         Context& context);

}  // namespace kg::gpu
