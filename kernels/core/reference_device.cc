#include <kernelgate/reference_device.h>

#include <utility>

namespace kg {
namespace {

thread_local Device* chosen_device = nullptr;

}  // namespace

ReferenceDevice::ReferenceDevice(Device& device) : outer_(std::exchange(chosen_device, &device)) {}

ReferenceDevice::~ReferenceDevice() { chosen_device = outer_; }

Device& ReferenceDevice::current() {
  return chosen_device != nullptr ? *chosen_device : host_device();
}

}  // namespace kg
