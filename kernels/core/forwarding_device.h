#pragma once
#include <kernelgate/device.h>

namespace kg {

// Another device, for a subclass that changes one thing about it.
class ForwardingDevice : public Device {
 public:
  explicit ForwardingDevice(Device& inner) : inner_(inner) {}

  void open() override { inner_.open(); }
  Capacity capacity() const override { return inner_.capacity(); }
  Region allocate(Index bytes, bool timed) override { return inner_.allocate(bytes, timed); }
  bool is_host() const override { return inner_.is_host(); }
  void upload(void* to, const void* from, Index bytes) override { inner_.upload(to, from, bytes); }
  void download(void* to, const void* from, Index bytes) override {
    inner_.download(to, from, bytes);
  }
  void fill(void* to, std::byte value, Index bytes) override { inner_.fill(to, value, bytes); }
  void batch(const std::function<void()>& transfers) override { inner_.batch(transfers); }
  void* stream() override { return inner_.stream(); }
  void call(const std::function<void()>& work) override { inner_.call(work); }
  std::string call_without_stream(const std::function<void()>& work) override {
    return inner_.call_without_stream(work);
  }
  Timer timer(const std::function<void()>& work, Index calls) override {
    return inner_.timer(work, calls);
  }
  double time_cold(const std::function<void()>& work) override { return inner_.time_cold(work); }
  Clocks clocks() override { return inner_.clocks(); }
  void multiply(const double* a, const double* b, double* c, Index m, Index n, Index k) override {
    inner_.multiply(a, b, c, m, n, k);
  }
  std::string architecture() const override { return inner_.architecture(); }
  std::string hardware() const override { return inner_.hardware(); }

 private:
  Device& inner_;
};

}  // namespace kg
