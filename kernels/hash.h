// Stable across platforms and releases: seeds and stored baselines depend on it.
#pragma once
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace kg {

std::uint64_t hash(std::span<const std::byte> bytes, std::uint64_t seed = 0);
std::uint64_t hash(std::string_view text, std::uint64_t seed = 0);
std::string to_hex(std::uint64_t digest);

}  // namespace kg
