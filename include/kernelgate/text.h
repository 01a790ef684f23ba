// Taking text apart, as an op's parser needs to.
#pragma once
#include <string>
#include <string_view>
#include <vector>

#pragma GCC visibility push(default)
namespace kg {

// Changes ASCII letters only, whatever the locale.
std::string lower_case(std::string_view text);

// Keeps empty parts, so there is always one more part than there are separators. The parts point
// into `text`.
std::vector<std::string_view> split(std::string_view text, char separator);

}  // namespace kg
#pragma GCC visibility pop
