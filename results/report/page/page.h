// What every page that kernelgate writes has in common. page.cmake compiles a page in.
#pragma once
#include <string>
#include <string_view>

namespace kg {

// In the head of each.
inline constexpr std::string_view kPageSignature =
    R"(<meta name="generator" content="kernelgate">)";

// `page` with `json` in place of its /*data*/. No text in the JSON can become markup.
std::string page_with_data(std::string_view page, std::string_view json);

}  // namespace kg
