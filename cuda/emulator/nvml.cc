// In place of libnvidia-ml: a GPU at its power cap.
#include <cstdint>

extern "C" {

int nvmlInit_v2() { return 0; }

int nvmlDeviceGetHandleByPciBusId_v2(const char*, void** gpu) {
  static int only;
  *gpu = &only;
  return 0;
}

int nvmlDeviceGetClockInfo(void*, int clock, unsigned* megahertz) {
  *megahertz = 1000 * clock;
  return 0;
}

int nvmlDeviceGetCurrentClocksEventReasons(void*, std::uint64_t* causes) {
  constexpr std::uint64_t kIdle = 1, kPowerCap = 4;
  *causes = kIdle | kPowerCap;
  return 0;
}
}
