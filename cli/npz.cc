#include "cli/npz.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <kernelgate/error.h>

#include "kernels/core/npy.h"

namespace kg {
namespace {

constexpr std::string_view kEnding = ".npy";

std::string array_name(const std::string& member) {
  return member.ends_with(kEnding) ? member.substr(0, member.size() - kEnding.size()) : member;
}

// Here, where a mistake can still be told by the archive's name.
void require_readable(const std::string& archive, const std::string& member,
                      const MemoryFile& file) {
  try {
    read_npy(file.path());
  } catch (const InputError& error) {
    std::string cause = error.what();
    if (cause.starts_with(file.path().string())) cause.erase(0, file.path().string().size() + 2);
    throw InputError(fmt::format("{}: {}: {}", archive, member, cause));
  }
}

}  // namespace

std::vector<ZipMembers> unpack_archives(std::vector<std::string>& tensors) {
  std::vector<ZipMembers> archives;
  std::vector<std::string> unpacked;
  for (const std::string& tensor : tensors) {
    if (!lower_case(tensor).ends_with(".npz")) {
      unpacked.push_back(tensor);
      continue;
    }
    const std::size_t equals =
        std::filesystem::exists(tensor) ? std::string::npos : tensor.find('=');
    const bool is_named = equals != std::string::npos;
    const std::string name = is_named ? tensor.substr(0, equals) : "";
    const std::string archive = is_named ? tensor.substr(equals + 1) : tensor;
    const ZipMembers& members = archives.emplace_back(unzip(archive, name + std::string(kEnding)));
    if (members.empty()) throw InputError(archive + " holds no array");
    std::vector<std::string> names;
    for (const auto& [member, file] : members) {
      require_readable(archive, member, *file);
      names.push_back(array_name(member));
      unpacked.push_back(
          fmt::format("{}={}", is_named ? name : names.back(), file->path().string()));
    }
    if (is_named && names.size() > 1) {
      throw InputError(
          fmt::format("{} has no array '{}'; it has {}", archive, name, fmt::join(names, ", ")));
    }
  }
  tensors = std::move(unpacked);
  return archives;
}

}  // namespace kg
