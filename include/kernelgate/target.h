// The hardware that a variant needs.
#pragma once
#include <string>
#include <string_view>

#include <kernelgate/device.h>

#pragma GCC visibility push(default)
namespace kg {

// A variant whose target is not there is reported as unavailable, and never called.
struct Target {
  const char* name;
  // Why this machine cannot run the target; empty if it can.
  std::string (*unavailable_reason)(std::string_view name);
  // Called only where the target can run.
  Device& (*device)() = host_device;
};

// Empty if `name` is one of the instruction sets below and this CPU has it.
std::string why_instruction_set_is_unavailable(std::string_view name);

// The instruction sets, for `.target`.
inline constexpr Target any_cpu{"cpu", why_instruction_set_is_unavailable};
inline constexpr Target sse4{"sse4", why_instruction_set_is_unavailable};      // x86-64-v2
inline constexpr Target avx2{"avx2", why_instruction_set_is_unavailable};      // x86-64-v3
inline constexpr Target avx512{"avx512", why_instruction_set_is_unavailable};  // x86-64-v4
inline constexpr Target avx512_vnni{"avx512_vnni", why_instruction_set_is_unavailable};
inline constexpr Target avx512_bf16{"avx512_bf16", why_instruction_set_is_unavailable};
inline constexpr Target neon{"neon", why_instruction_set_is_unavailable};

}  // namespace kg
#pragma GCC visibility pop
