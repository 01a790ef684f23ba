#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <chrono>
#include <cstring>
#include <fstream>
#include <new>
#include <regex>

#include <kernelgate/device.h>
#include <kernelgate/region_cache.h>

#include "kernels/dot/eigen_product.h"

namespace kg {
namespace {

constexpr Index kHugePage = Index{2} << 20;
// Wide enough that an overrun by a whole row still lands in it.
constexpr Index kGuardBytes = kHugePage;

// Readable pages between two inaccessible ranges.
class Mapping {
 public:
  explicit Mapping(Index bytes) : reserved_(bytes + 2 * kGuardBytes + kHugePage) {
    base_ = mmap(nullptr, reserved_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (base_ == MAP_FAILED) throw std::bad_alloc();
    const auto address = reinterpret_cast<Index>(base_);
    start_ =
        static_cast<std::byte*>(base_) + (round_up(address + kGuardBytes, kHugePage) - address);
    if (mprotect(start_, bytes, PROT_READ | PROT_WRITE) != 0) {
      munmap(base_, reserved_);
      throw std::bad_alloc();
    }
    madvise(start_, bytes, MADV_HUGEPAGE);  // Advice only: small pages are merely slower.
  }
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping() { munmap(base_, reserved_); }

  std::byte* start() const { return start_; }

 private:
  Index reserved_;
  void* base_ = nullptr;
  std::byte* start_ = nullptr;
};

class HostDevice final : public Device {
 public:
  Region allocate(Index bytes, bool timed) override {
    // Whole huge pages keep physical placement, and so cache conflicts, out of the timing.
    const Index step = timed && bytes > kHugePage / 32 ? kHugePage : sysconf(_SC_PAGESIZE);
    bytes = round_up(std::max<Index>(bytes, 1), step);
    return cache_.lend(bytes, [bytes] {
      const auto mapping = std::make_shared<Mapping>(bytes);
      return std::shared_ptr<std::byte>(mapping, mapping->start());
    });
  }

  bool is_host() const override { return true; }
  void upload(void* to, const void* from, Index bytes) override { std::memcpy(to, from, bytes); }
  void download(void* to, const void* from, Index bytes) override { std::memcpy(to, from, bytes); }
  void fill(void* to, std::byte value, Index bytes) override {
    std::memset(to, static_cast<int>(value), bytes);
  }

  void* stream() override { return nullptr; }
  void call(const std::function<void()>& work) override { work(); }
  Timer timer(const std::function<void()>& work, Index calls) override {
    return [&work, calls] {
      const auto start = std::chrono::steady_clock::now();
      for (Index i = 0; i < calls; ++i) work();
      return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    };
  }

  // Reading other memory also evicts what a kernel keeps in its own, and leaves nothing to write
  // back.
  double time_cold(const std::function<void()>& work) override {
    if (!evictor_.start) {
      // The C library gives the whole chip's last cache, of which a core may reach a twelfth.
      Index kibibytes = 0;
      std::ifstream("/sys/devices/system/cpu/cpu0/cache/index3/size") >> kibibytes;
      evictor_ =
          allocate(std::clamp<Index>(3072 * kibibytes, Index{64} << 20, Index{1} << 30), true);
      fill(evictor_.start.get(), std::byte{1}, evictor_.bytes);
    }
    const volatile std::byte* line = evictor_.start.get();
    for (Index at = 0; at < evictor_.bytes; at += 64) static_cast<void>(std::byte{line[at]});
    return time(work, 1);
  }

  void multiply(const double* a, const double* b, double* c, Index m, Index n, Index k) override {
    eigen_product(a, b, c, m, n, k);
  }

  std::string architecture() const override {
    utsname system{};
    uname(&system);
    return system.machine;
  }

  std::string hardware() const override {
    const std::regex identity(R"((model name|cpu family|model|CPU implementer|CPU part)\s*: (.*))");
    std::string text;
    std::ifstream cpuinfo("/proc/cpuinfo");
    for (std::string line; std::getline(cpuinfo, line) && !line.empty();) {
      if (std::smatch field; line.size() < 200 && std::regex_match(line, field, identity)) {
        text += fmt::format("{} {}, ", field.str(1), field.str(2));
      }
    }
    return fmt::format("{}caches {}/{}/{} KiB", text, sysconf(_SC_LEVEL1_DCACHE_SIZE) / 1024,
                       sysconf(_SC_LEVEL2_CACHE_SIZE) / 1024,
                       sysconf(_SC_LEVEL3_CACHE_SIZE) / 1024);
  }

 private:
  RegionCache cache_{Index{1} << 20, Index{32} << 20};
  Region evictor_;
};

}  // namespace

Device& host_device() {
  static HostDevice device;
  return device;
}

}  // namespace kg
