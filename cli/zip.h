#pragma once
#include <map>
#include <memory>

#include "base/memory_file.h"

namespace kg {

using ZipMembers = std::map<std::string, std::shared_ptr<MemoryFile>>;

// Every file of a zip archive, by name; or only `wanted`, if it has that one. Throws InputError.
ZipMembers unzip(const std::filesystem::path& archive, const std::string& wanted);

}  // namespace kg
