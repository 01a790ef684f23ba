// Whole files in and out. Both throw InputError, naming the file.
#pragma once
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace kg {

// UTF-8 text, without its byte-order mark.
std::string read_text(const std::filesystem::path& path, std::uintmax_t most_bytes);

// By rename, so that the file is whole and either old or new whenever the program stops.
void replace_file(const std::filesystem::path& path, std::string_view contents);

// Makes the folder, and waits until no other process holds it. A process that is killed lets go.
class FolderLock {
 public:
  explicit FolderLock(const std::filesystem::path& folder);
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  ~FolderLock();

 private:
  int folder_;
};

// For refusing a bad output path before the work that would fill it.
void require_writable(const std::filesystem::path& path);

}  // namespace kg
