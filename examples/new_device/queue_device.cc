// A new device, with one kernel for it. It stands for an accelerator: kernels only put work on its
// queue, and the harness reaches its memory only by copies. A real one would call its driver where
// this calls the host.
#include <cstring>
#include <utility>

#include <kernelgate/kernelgate.h>

namespace {

using Work = std::function<void()>;
using Queue = std::vector<Work>;

class QueueDevice final : public kg::Device {
 public:
  kg::Region allocate(kg::Index bytes, bool timed) override { return host_.allocate(bytes, timed); }
  bool is_host() const override { return false; }
  kg::Capacity capacity() const override { return {.processes = 2, .bytes = 1e9}; }

  void upload(void* to, const void* from, kg::Index bytes) override {
    std::memcpy(to, from, bytes);
  }
  void download(void* to, const void* from, kg::Index bytes) override {
    std::memcpy(to, from, bytes);
  }
  void fill(void* to, std::byte value, kg::Index bytes) override {
    std::memset(to, static_cast<int>(value), bytes);
  }

  void* stream() override { return &queue_; }
  void call(const Work& launch) override {
    launch();
    for (const Work& work : std::exchange(queue_, {})) work();
  }
  std::string call_without_stream(const Work& launch) override {
    launch();
    queue_.clear();
    return "";
  }
  kg::Timer timer(const Work& launch, kg::Index calls) override {
    return [this, &launch, calls] { return host_.time([&] { call(launch); }, calls); };
  }
  double time_cold(const Work& launch) override {
    return host_.time_cold([&] { call(launch); });
  }

  void multiply(const double* a, const double* b, double* c, kg::Index m, kg::Index n,
                kg::Index k) override {
    host_.multiply(a, b, c, m, n, k);
  }
  std::string architecture() const override { return "queue_1"; }
  std::string hardware() const override { return "a queue on " + host_.hardware(); }

 private:
  kg::Device& host_ = kg::host_device();
  Queue queue_;
};

constexpr kg::Target kQueue{.name = "queue",
                            .unavailable_reason = [](std::string_view) { return std::string(); },
                            .device = []() -> kg::Device& {
                              static QueueDevice device;
                              return device;
                            }};

const kg::Registration relu = kg::Variant<kg::Relu, float>{
    .name = "f32_queue", .target = kQueue, .run = [](auto& x, kg::Context& context) {
      static_cast<Queue*>(context.stream())->emplace_back([x] {
        for (kg::Index i = 0; i < x.shape.count; ++i) x.y[i] = x.x[i] < 0 ? 0 : x.x[i];
      });
    }};

}  // namespace
