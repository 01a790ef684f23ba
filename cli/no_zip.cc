// In place of zip.cc, where libzip is not installed.
#include <kernelgate/error.h>

#include "cli/zip.h"

namespace kg {

ZipMembers unzip(const std::filesystem::path& archive, const std::string& /*wanted*/) {
  throw InputError(archive.string() + ": this kernelgate was built without libzip: unzip it first");
}

}  // namespace kg
