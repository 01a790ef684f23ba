#include <kernelgate/hash.h>

#include <fmt/format.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

namespace kg {

std::uint64_t hash(std::span<const std::byte> bytes, std::uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

std::uint64_t hash(std::string_view text, std::uint64_t seed) {
  return hash(std::as_bytes(std::span(text)), seed);
}

std::string to_hex(std::uint64_t digest) { return fmt::format("{:016x}", digest); }

}  // namespace kg
