#pragma once
#include <memory>
#include <span>
#include <vector>

#include "cuda/peers/cudnn_library.h"

namespace kg::cudnn {

// A descriptor of cuDNN's graph interface. It keeps alive the descriptors that it was given.
class Node {
 public:
  using Name = cudnnBackendAttributeName_t;
  using Type = cudnnBackendAttributeType_t;

  explicit Node(cudnnBackendDescriptorType_t type) {
    cudnnBackendDescriptor_t descriptor = nullptr;
    check(cudnnBackendCreateDescriptor(type, &descriptor));
    descriptor_.reset(descriptor, cudnnBackendDestroyDescriptor);
  }

  template <class T>
  Node& set(Name name, Type type, const std::vector<T>& values) {
    check(cudnnBackendSetAttribute(get(), name, type, std::ssize(values),
                                   static_cast<const void*>(values.data())));
    if constexpr (!std::is_pointer_v<T>)
      contents_.append(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T));
    return *this;
  }
  template <class T>
  Node& set(Name name, Type type, T value) {
    return set(name, type, std::vector{value});
  }
  Node& set(Name name, const std::vector<Index>& values) {
    return set(name, CUDNN_TYPE_INT64, values);
  }
  Node& set(Name name, const Node& part) {
    parts_.push_back(part);
    contents_ += std::to_string(name) + part.contents_;
    return set(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, part.get());
  }

  bool try_finalize() const { return cudnnBackendFinalize(get()) == CUDNN_STATUS_SUCCESS; }
  Node finalized() const {
    check(cudnnBackendFinalize(get()));
    return *this;
  }

  // Fills the front of `values`, and returns how many there are.
  template <class T>
  Index read(Name name, Type type, std::span<T> values) const {
    Index count = 0;
    check(cudnnBackendGetAttribute(get(), name, type, std::ssize(values), &count,
                                   static_cast<void*>(values.data())));
    return std::min(count, std::ssize(values));
  }

  cudnnBackendDescriptor_t get() const { return descriptor_.get(); }
  // Equal for nodes that describe the same thing.
  const std::string& contents() const { return contents_; }

 private:
  std::vector<Node> parts_;
  std::shared_ptr<void> descriptor_;
  std::string contents_;
};

}  // namespace kg::cudnn
