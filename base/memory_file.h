#pragma once
#include <filesystem>
#include <string>
#include <string_view>

namespace kg {

// A file with no name, which is gone however this process ends. Throws std::system_error.
class MemoryFile {
 public:
  explicit MemoryFile(std::string_view contents = {});
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile();

  // It is read from the start, whatever has been appended.
  int file() const { return file_; }
  // By which other processes of this user can open it.
  std::filesystem::path path() const;

  void append(std::string_view bytes);
  std::string contents() const;

 private:
  int file_;
  off_t size_ = 0;
};

}  // namespace kg
