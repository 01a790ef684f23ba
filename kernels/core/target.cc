#include <kernelgate/target.h>

namespace kg {
namespace {

bool cpu_has(std::string_view name) {
#ifdef __x86_64__
  if (name == sse4.name) return __builtin_cpu_supports("x86-64-v2");
  if (name == avx2.name) return __builtin_cpu_supports("x86-64-v3");
  if (name == avx512.name) return __builtin_cpu_supports("x86-64-v4");
  if (name == avx512_vnni.name) {
    return __builtin_cpu_supports("x86-64-v4") && __builtin_cpu_supports("avx512vnni");
  }
  if (name == avx512_bf16.name) return cpu_has(avx512.name) && __builtin_cpu_supports("avx512bf16");
#elifdef __aarch64__
  if (name == neon.name) return true;
#endif
  return name == any_cpu.name;
}

}  // namespace

std::string why_instruction_set_is_unavailable(std::string_view name) {
  return cpu_has(name) ? "" : "this CPU lacks " + std::string(name);
}

}  // namespace kg
