#include "driver/run/checkout.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include <kernelgate/descriptor.h>
#include <kernelgate/error.h>

#include "base/file.h"
#include "base/git.h"
#include "base/host.h"
#include "results/format/baseline.h"

namespace kg {
namespace {

namespace fs = std::filesystem;

constexpr const char* kBuilding = "KERNELGATE_BUILDING";
constexpr std::size_t kMostFilesNamed = 5;

bool is_among(const std::string& word, std::string_view words) {
  return std::ranges::count(split(words, ' '), lower_case(word)) != 0;
}

// Reports, logs and saved programs lie about in every checkout, and change no kernel.
bool is_source(const fs::path& file) {
  return is_among(file.filename().string(),
                  "kernelgate.toml cmakelists.txt makefile gnumakefile meson.build cargo.toml") ||
         is_among(file.extension().string(),
                  ".c .cc .cpp .cxx .c++ .cppm .h .hh .hpp .hxx .inc .inl .ipp .tpp .def .cu .cuh "
                  ".s .asm "
                  ".cmake .in .mk .bazel .bzl .py .rs .zig .f90 .ispc .cl .ptx .hip");
}

// Folders of sources that are not the project's: a build's, and installed software.
class ForeignFolders {
 public:
  explicit ForeignFolders(fs::path root) : root_(std::move(root)) {}

  // `folder` is from the root.
  bool contain(const fs::path& folder) {
    if (folder.empty()) return false;
    if (const auto known = known_.find(folder); known != known_.end()) return known->second;
    const fs::path full = root_ / folder;
    const bool is_build =
        fs::exists(full / "CMakeCache.txt") && !fs::exists(full / "CMakeLists.txt");
    const bool is_foreign =
        is_build || is_installed_software(full) || contain(folder.parent_path());
    return known_[folder] = is_foreign;
  }

 private:
  fs::path root_;
  std::map<fs::path, bool> known_;
};

std::vector<std::string> modified_files(const Git& git) {
  ForeignFolders foreign(git.root());
  std::vector<std::string> files;
  const std::string status = git({"status", "--porcelain", "-z", "--no-renames",
                                  "--untracked-files=all", "--ignore-submodules=untracked"});
  // Each entry reads "XY PATH".
  for (const std::string& entry : lines_of(status, '\0')) {
    const fs::path file = entry.substr(3);
    const bool counts = entry.starts_with("??")
                            ? is_source(file) && !foreign.contain(file.parent_path())
                            : file.filename() != kBaselineName;
    if (counts && files.size() < kMostFilesNamed) files.push_back(file);
  }
  return files;
}

bool has_git_folder_above(fs::path folder) {
  for (folder = fs::weakly_canonical(folder); !fs::exists(folder / ".git");
       folder = folder.parent_path()) {
    if (folder == folder.root_path()) return false;
  }
  return true;
}

}  // namespace

std::string building_mark(const fs::path& folder) {
  return fmt::format("{}={}", kBuilding, fs::canonical(folder).string());
}

void build_checkout(const Config& config) {
  if (config.build.empty()) return;
  const char* building = std::getenv(kBuilding);
  if (building != nullptr && building == fs::canonical(config.folder())) return;
  const FolderLock one_at_a_time(config.folder());
  const int code =
      run_in_view({{"sh", "-c", config.build}, config.folder(), {building_mark(config.folder())}});
  if (code != 0) {
    throw InputError(
        fmt::format("this checkout does not build: `build` exited with status {}", code));
  }
}

Checkout checkout_of(const Config& config) {
  if (!has_git_folder_above(config.folder())) return {};
  const Git git(config.folder());
  try {
    std::vector<std::string> files = modified_files(git);
    return {git.find_commit("HEAD").value_or(""), std::move(files), ""};
  } catch (const std::runtime_error& error) {
    return {"", {}, error.what()};
  }
}

}  // namespace kg
