#include "cuda/emulator/tally.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <ctime>
#include <stdexcept>
#include <string>

namespace kg::emulator {
namespace {

// In shared memory, since workers are killed and can write nothing as they end.
Tally& mapped(const char* path) {
  const int file = open(path, O_RDWR | O_CLOEXEC);
  void* memory = mmap(nullptr, sizeof(Tally), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (memory == MAP_FAILED) throw std::runtime_error(std::string("cannot map ") + path);
  close(file);
  return *static_cast<Tally*>(memory);
}

Index processor_ns() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * 1'000'000'000 + now.tv_nsec;
}

}  // namespace

Tally& tally() {
  static Tally own;
  static const char* const path = std::getenv(kTallyVariable);
  static Tally& chosen = path != nullptr ? mapped(path) : own;
  return chosen;
}

Emulating::Emulating() : tally_(tally()), start_(processor_ns()) {}
Emulating::~Emulating() { tally_.emulation_ns += processor_ns() - start_; }

}  // namespace kg::emulator
