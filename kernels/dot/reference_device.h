#pragma once
#include <utility>

#include "kernels/device.h"

namespace kg {

// While it lives, this thread's large references take their fp64 products from `device`.
class ReferenceDevice {
 public:
  explicit ReferenceDevice(Device& device) : outer_(std::exchange(slot(), &device)) {}
  ReferenceDevice(const ReferenceDevice&) = delete;
  ReferenceDevice& operator=(const ReferenceDevice&) = delete;
  ~ReferenceDevice() { slot() = outer_; }

  static Device& current() { return *slot(); }

 private:
  static Device*& slot() {
    thread_local Device* device = &host_device();
    return device;
  }

  Device* outer_;
};

}  // namespace kg
