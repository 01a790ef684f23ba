#include <fmt/format.h>

#include <kernelgate/error.h>

#include "base/file.h"
#include "base/json.h"
#include "cli/command.h"

namespace kg {
namespace {

constexpr std::string_view kBuild =
    "cmake -S . -B build -DCMAKE_BUILD_TYPE=Release && cmake --build build --target kernel_suite";

constexpr std::string_view kConfig = R"(suites = ["build/kernel_suite"]
# `run` and `gate` start with this, and `gate --against REF` builds the base with its own.
build = "{}"

# The shapes that matter to you, in place of the built-in "smoke":
# workloads = ["edges", "ours"]
# [workload.ours]
# matmul = ["128x768:768x3072", "1x4096:4096x4096"]
)";

constexpr std::string_view kFirstKernel = R"(#include <kernelgate/kernelgate.h>

// c[m, n] = a[m, k] * b[k, n], row-major. Call your own kernel in place of these loops.
static const kg::Registration matmul = kg::Variant<kg::MatMul, float>{
    .name = "f32_mine",
    .run = [](auto& x, auto&) {
      const kg::Index m = x.shape.m, n = x.shape.n, k = x.shape.k;
      for (kg::Index i = 0; i < m * n; ++i) {
        x.c[i] = 0;
        for (kg::Index p = 0; p < k; ++p) x.c[i] += x.a[i / n * k + p] * x.b[p * n + i % n];
      }
    }};
)";

constexpr std::string_view kProject = R"(cmake_minimum_required(VERSION 4.4)
project(kernels LANGUAGES CXX)

)";

constexpr std::string_view kSuite = R"(enable_testing()
find_package(kernelgate REQUIRED)
kernelgate_add_suite(kernel_suite SOURCES kernel_suite.cc)
)";

struct Written {
  std::vector<std::string> files;
};

void fields(JsonWriter& writer, const Written& written) {
  writer.required("written", written.files);
}

class InitCommand final : public Command {
 public:
  void add_options(const Options& /*options*/, Arguments& /*arguments*/) override {}

  Outcome run(const Arguments& arguments) override {
    const bool json = arguments.json;
    if (std::filesystem::exists("kernelgate.toml")) {
      throw InputError("kernelgate.toml exists already, and nothing was changed");
    }
    Written written;
    const auto write = [&](const std::string& name, std::string_view text) {
      if (std::filesystem::exists(std::filesystem::symlink_status(name))) return false;
      replace_file(name, text);
      written.files.push_back(name);
      if (!json) fmt::print("wrote {}\n", name);
      return true;
    };
    write("kernel_suite.cc", kFirstKernel);
    const bool whole = write("CMakeLists.txt", fmt::format("{}{}", kProject, kSuite));
    write("kernelgate.toml", fmt::format(kConfig, kBuild));
    if (json) {
      fmt::print("{}", to_json(written));
      return Outcome::pass;
    }
    if (!whole) fmt::print("\nAdd to your CMakeLists.txt:\n\n{}", kSuite);
    fmt::print(
        "\nCall your kernel from kernel_suite.cc, then:\n\n"
        "kernelgate run --out run.json\nkernelgate accept run.json\nkernelgate gate\n");
    return Outcome::pass;
  }
};

const CommandRegistration<InitCommand> kInitCommand(
    "init", "Write a starting kernelgate.toml and registration");

}  // namespace
}  // namespace kg
