// The hardware that a variant needs.
#pragma once
#include <string>
#include <string_view>

#include "kernels/device.h"

namespace kg {

struct Target {
  const char* name;
  // Why this machine cannot run the target; empty if it can.
  std::string (*absence)(std::string_view name);
  // Called only where the target can run.
  Device& (*device)() = host_device;
};

// Empty if `name` is one of the instruction sets below and this CPU has it.
std::string instruction_set_absence(std::string_view name);

inline constexpr Target any_cpu{"cpu", instruction_set_absence};
inline constexpr Target sse4{"sse4", instruction_set_absence};      // x86-64-v2
inline constexpr Target avx2{"avx2", instruction_set_absence};      // x86-64-v3
inline constexpr Target avx512{"avx512", instruction_set_absence};  // x86-64-v4
inline constexpr Target avx512_vnni{"avx512_vnni", instruction_set_absence};
inline constexpr Target avx512_bf16{"avx512_bf16", instruction_set_absence};
inline constexpr Target neon{"neon", instruction_set_absence};

}  // namespace kg
