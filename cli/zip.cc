#include "cli/zip.h"

#include <fmt/format.h>
#include <zip.h>

#include <utility>
#include <vector>

#include <kernelgate/error.h>

#include "base/host.h"

namespace kg {
namespace {

constexpr zip_int64_t kMostMembers = 512;

[[noreturn]] void refuse(const std::filesystem::path& archive, std::string_view cause) {
  throw InputError(fmt::format("{}: cannot read this archive: {}", archive.string(), cause));
}

std::string error_text(int code) {
  zip_error_t error;
  zip_error_init_with_code(&error, code);
  std::string text = zip_error_strerror(&error);
  zip_error_fini(&error);
  return text;
}

}  // namespace

ZipMembers unzip(const std::filesystem::path& archive, const std::string& wanted) {
  int code = 0;
  const std::unique_ptr<zip_t, void (*)(zip_t*)> zip(zip_open(archive.c_str(), ZIP_RDONLY, &code),
                                                     zip_discard);
  if (!zip) refuse(archive, error_text(code));
  const zip_int64_t found = zip_name_locate(zip.get(), wanted.c_str(), ZIP_FL_NOCASE);
  const zip_int64_t end = found >= 0 ? found + 1 : zip_get_num_entries(zip.get(), 0);
  if (found < 0 && end > kMostMembers)
    refuse(archive, fmt::format("it holds over {} files", kMostMembers));

  ZipMembers members;
  double room = usable_memory() / 4;  // Each is read again as doubles.
  std::vector<char> chunk(1U << 20U);
  for (zip_int64_t i = std::max<zip_int64_t>(found, 0); i < end; ++i) {
    zip_stat_t facts;
    const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file(zip_fopen_index(zip.get(), i, 0),
                                                                 zip_fclose);
    if (!file || zip_stat_index(zip.get(), i, 0, &facts) != 0)
      refuse(archive, zip_strerror(zip.get()));
    room -= static_cast<double>(facts.size);
    if (room < 0) refuse(archive, "it unpacks to more than this machine's memory can take");
    const auto member = members[facts.name] = std::make_shared<MemoryFile>();
    for (zip_uint64_t left = facts.size;;) {
      const zip_int64_t count = zip_fread(file.get(), chunk.data(), chunk.size());
      if (count < 0) refuse(archive, zip_file_strerror(file.get()));
      if (count == 0) break;
      if (std::cmp_greater(count, left)) refuse(archive, "a file is longer than it says");
      member->append({chunk.data(), static_cast<std::size_t>(count)});
      left -= count;
    }
  }
  return members;
}

}  // namespace kg
