// The spellings of an enumeration in messages and stored files. An enumeration opts in with a
// `names_of` overload that lists them in order.
#pragma once
#include <cstddef>
#include <optional>
#include <string_view>

#pragma GCC visibility push(default)
namespace kg {

// An enumeration that has opted in.
template <class Enum>
concept Named = requires(Enum value) { names_of(value); };

// It lives as long as the program.
template <Named Enum>
constexpr std::string_view name_of(Enum value) {
  return names_of(value)[static_cast<std::size_t>(value)];
}

// Nothing if no value has exactly that name.
template <Named Enum>
constexpr std::optional<Enum> from_name(std::string_view name) {
  const auto names = names_of(Enum{});
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (names[i] == name) return static_cast<Enum>(i);
  }
  return std::nullopt;
}

}  // namespace kg
#pragma GCC visibility pop
