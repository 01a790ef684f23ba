#include "bench/measure/arena.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <system_error>

namespace kg {
namespace {

constexpr Index kHugePage = Index{2} << 20;
// MADV_COLLAPSE, which gives a shared file huge pages even where they are not its default.
constexpr int kCollapse = 25;

// All of the machine's memory, since the file is sparse; but within any limit on the size of a
// file, and within a share of any limit on addresses, of which a worker needs most for itself.
Index arena_bytes() {
  rlimit file{};
  rlimit addresses{};
  getrlimit(RLIMIT_FSIZE, &file);
  getrlimit(RLIMIT_AS, &addresses);
  const auto memory = static_cast<rlim_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  const rlim_t bytes = std::min({memory, file.rlim_cur, addresses.rlim_cur / 8});
  return static_cast<Index>(bytes) / kHugePage * kHugePage;
}

// On a huge page's boundary, so that the low bits of an address are the same in every process.
Region map(int file) {
  const Index bytes = arena_bytes();
  if (bytes == 0) return {};
  void* room = mmap(nullptr, bytes + kHugePage, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  std::byte* start =
      static_cast<std::byte*>(room) + (kHugePage - reinterpret_cast<Index>(room) % kHugePage);
  if (room == MAP_FAILED ||
      mmap(start, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file, 0) == MAP_FAILED) {
    throw std::system_error(errno, std::generic_category(), "cannot map the memory for timing");
  }
  madvise(start, bytes, MADV_HUGEPAGE);
  return {{start, [room, bytes](std::byte*) { munmap(room, bytes + kHugePage); }}, bytes};
}

}  // namespace

Arena::Arena() : file_(memfd_create("kernelgate arena", MFD_CLOEXEC)) {
  if (file_ < 0 || ftruncate(file_, arena_bytes()) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot make the memory for timing");
  }
  mapping_ = map(file_);
}

Arena::~Arena() { close(file_); }

bool Arena::reserve(Index bytes) {
  for (; reserved_ < std::min(bytes, mapping_.bytes); reserved_ += kHugePage) {
    std::byte* page = mapping_.start.get() + reserved_;
    *page = std::byte{0};
    huge_ &= madvise(page, kHugePage, kCollapse) == 0;
    std::fill_n(page, kHugePage, std::byte{0});
  }
  return huge_ && reserved_ >= bytes;
}

ArenaDevice::ArenaDevice(Device& inner, int file, Index offset)
    : ForwardingDevice(inner), mapping_(map(file)), next_(offset) {}

Region ArenaDevice::allocate(Index bytes, bool timed) {
  const Index page = sysconf(_SC_PAGESIZE);
  if (bytes >= mapping_.bytes - next_) return ForwardingDevice::allocate(bytes, timed);
  Region region{{mapping_.start, mapping_.start.get() + next_}, bytes};
  next_ += (bytes + page - 1) / page * page;
  return region;
}

}  // namespace kg
