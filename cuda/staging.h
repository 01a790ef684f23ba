// Moving constants between the host and the device, in `prepare`.
#pragma once
#include <vector>

#include <kernelgate/context.h>

namespace kg::gpu {

template <class T>
std::vector<T> download(Context& context, const void* from, Index count) {
  std::vector<T> values(count);
  context.device().download(values.data(), from, count * Index{sizeof(T)});
  return values;
}

template <class T>
T* upload(Context& context, const std::vector<T>& values) {
  T* copy = context.allocate<T>(std::max<Index>(std::ssize(values), 1));
  if (!values.empty())
    context.device().upload(copy, values.data(), std::ssize(values) * Index{sizeof(T)});
  return copy;
}

}  // namespace kg::gpu
