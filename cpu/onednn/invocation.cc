#include "cpu/onednn/invocation.h"

#include <omp.h>

namespace kg::onednn {

Invocation::Invocation(Context& context) : context_(context), threads_(context.threads()) {
  omp_set_num_threads(threads_);
  attributes_.set_scratchpad_mode(dnnl::scratchpad_mode::user);
}

void Invocation::bind(int key, const dnnl::memory::desc& desc, const void* data) {
  memories_[key] = dnnl::memory(desc, engine(), const_cast<void*>(data));
}

template <class T>
void Invocation::bind_scalar(int key, T value) {
  T* stored = context_.allocate<T>(1);
  *stored = value;
  bind(key, dense({1}, type_of<T>()), stored);
}

void Invocation::quantize(int operand, float scale, int zero) {
  attributes_.set_scales_mask(operand, 0);
  bind_scalar(DNNL_ARG_ATTR_SCALES | operand, scale);
  if (zero == 0) return;
  attributes_.set_zero_points_mask(operand, 0);
  bind_scalar(DNNL_ARG_ATTR_ZERO_POINTS | operand, zero);
}

void Invocation::bind_reordered(int key, const dnnl::memory::desc& given, const void* data,
                                const dnnl::memory::desc& layout) {
  dnnl::memory source(given, engine(), const_cast<void*>(data));
  bind(key, layout, context_.allocate<char>(static_cast<Index>(layout.get_size())));
  dnnl::reorder(source, memories_[key]).execute(stream_, source, memories_[key]);
  stream_.wait();
}

void Invocation::finish(const dnnl::primitive_desc_base& chosen,
                        const std::vector<Live>& operands) {
  primitive_ = dnnl::primitive(chosen.get());
  const auto scratch = static_cast<Index>(chosen.scratchpad_desc().get_size());
  if (scratch > 0)
    bind(DNNL_ARG_SCRATCHPAD, chosen.scratchpad_desc(), context_.workspace<char>(scratch));
  for (const auto& [key, desc] : operands) {
    bind(key, desc, nullptr);
    live_.push_back(memories_[key]);
  }
  for (const auto& [key, memory] : memories_) arguments_.push_back({key, memory.get()});
}

void Invocation::run(std::span<const void* const> addresses) {
  omp_set_num_threads(threads_);
  for (std::size_t i = 0; i < live_.size(); ++i)
    live_[i].set_data_handle(const_cast<void*>(addresses[i]));
  // The C call, since the C++ one builds this list anew each time.
  dnnl::error::wrap_c_api(
      dnnl_primitive_execute(primitive_.get(), stream_.get(), static_cast<int>(arguments_.size()),
                             arguments_.data()),
      "cannot execute the primitive");
  stream_.wait();
}

}  // namespace kg::onednn
