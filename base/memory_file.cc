#include "base/memory_file.h"

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <system_error>

namespace kg {

MemoryFile::MemoryFile(std::string_view contents) : file_(memfd_create("kernelgate", MFD_CLOEXEC)) {
  append(contents);
}

MemoryFile::~MemoryFile() { close(file_); }

std::filesystem::path MemoryFile::path() const {
  return fmt::format("/proc/{}/fd/{}", getpid(), file_);
}

void MemoryFile::append(std::string_view bytes) {
  if (pwrite(file_, bytes.data(), bytes.size(), size_) != std::ssize(bytes))
    throw std::system_error(errno, std::generic_category(), "cannot make a file in memory");
  size_ += std::ssize(bytes);
}

std::string MemoryFile::contents() const {
  std::string text(lseek(file_, 0, SEEK_END), '\0');
  text.resize(std::max<ssize_t>(pread(file_, text.data(), text.size(), 0), 0));
  return text;
}

}  // namespace kg
