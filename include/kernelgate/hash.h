// Stable across platforms and releases: seeds and stored baselines depend on it.
#pragma once
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#pragma GCC visibility push(default)
namespace kg {

// Not cryptographic. Give one result as the seed of the next to chain them.
std::uint64_t hash(std::span<const std::byte> bytes, std::uint64_t seed = 0);
std::uint64_t hash(std::string_view text, std::uint64_t seed = 0);
// Sixteen digits.
std::string to_hex(std::uint64_t digest);

}  // namespace kg
#pragma GCC visibility pop
