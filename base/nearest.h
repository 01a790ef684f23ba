#pragma once
#include <string_view>
#include <vector>

namespace kg {

// The one of `names`, which is not empty, that `word` was most likely meant to be or has become.
std::string_view nearest(std::string_view word, const std::vector<std::string_view>& names);

}  // namespace kg
