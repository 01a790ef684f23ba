// Where large references multiply.
#pragma once
#include <kernelgate/device.h>

#pragma GCC visibility push(default)
namespace kg {

// While it lives, this thread's large references take their fp64 products from `device`.
class ReferenceDevice {
 public:
  explicit ReferenceDevice(Device& device);
  ReferenceDevice(const ReferenceDevice&) = delete;
  ReferenceDevice& operator=(const ReferenceDevice&) = delete;
  ~ReferenceDevice();

  // That of the innermost one that lives, or else the host.
  static Device& current();

 private:
  Device* outer_;
};

}  // namespace kg
#pragma GCC visibility pop
