#include "bench/measure/private_code.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdint>
#include <fstream>
#include <string>

namespace kg {
namespace {

// Of the mapping that holds this function: how many kilobytes no other process shares.
int private_kilobytes_of_this_code() {
  const auto here = reinterpret_cast<std::uintptr_t>(&private_kilobytes_of_this_code);
  std::ifstream mappings("/proc/self/smaps");
  bool is_here = false;
  for (std::string line; std::getline(mappings, line);) {
    const std::size_t dash = line.find('-');
    if (dash < line.find(' ')) {
      is_here = std::stoul(line, nullptr, 16) <= here &&
                here < std::stoul(line.substr(dash + 1), nullptr, 16);
    }
    if (is_here && line.starts_with("Anonymous:")) return std::stoi(line.substr(line.find(' ')));
  }
  return -1;
}

TEST(PrivateCode, CodeThatHasRunLeavesTheFilesPages) {
  if (access("/proc/self/pagemap", R_OK) != 0) GTEST_SKIP() << "this system does not list pages";
  ASSERT_EQ(private_kilobytes_of_this_code(), 0);
  make_code_private();
  EXPECT_GT(private_kilobytes_of_this_code(), 0);
}

}  // namespace
}  // namespace kg
