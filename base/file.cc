#include "base/file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <memory>

#include <kernelgate/error.h>

namespace kg {
namespace {

struct Close {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, Close>;

[[noreturn]] void refuse(const std::filesystem::path& path, std::string_view action,
                         int error = errno) {
  throw InputError(fmt::format("{}: cannot {}: {}", path.string(), action,
                               std::generic_category().message(error)));
}

// While it lives, Ctrl-C and its like wait, so that they leave no temporary file.
class HeldSignals {
 public:
  HeldSignals() {
    sigset_t held;
    sigemptyset(&held);
    for (const int signal : {SIGINT, SIGTERM, SIGHUP}) sigaddset(&held, signal);
    pthread_sigmask(SIG_BLOCK, &held, &before_);
    // Past a limit on file size, a write then fails as on a full disk.
    on_size_limit_ = std::signal(SIGXFSZ, SIG_IGN);
  }
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals() {
    std::signal(SIGXFSZ, on_size_limit_);
    pthread_sigmask(SIG_SETMASK, &before_, nullptr);
  }

 private:
  sigset_t before_{};
  void (*on_size_limit_)(int);
};

}  // namespace

std::string read_text(const std::filesystem::path& path, std::uintmax_t most_bytes) {
  const File file(std::fopen(path.c_str(), "rbe"));
  if (!file) refuse(path, "read it");
  std::error_code not_regular;
  const std::uintmax_t size = std::filesystem::file_size(path, not_regular);
  std::string text;
  std::array<char, 65536> chunk{};
  while (std::feof(file.get()) == 0) {
    if (std::max<std::uintmax_t>(not_regular ? 0 : size, text.size()) > most_bytes) {
      throw InputError(
          fmt::format("{}: larger than the limit of {} MiB", path.string(), most_bytes >> 20U));
    }
    text.append(chunk.data(), std::fread(chunk.data(), 1, chunk.size(), file.get()));
    if (std::ferror(file.get()) != 0) refuse(path, "read it");
  }
  if (const std::size_t zero = text.find('\0'); zero != std::string::npos) {
    throw InputError(
        fmt::format("{}:{}: not UTF-8 text (if it is UTF-16, save it as UTF-8)", path.string(),
                    1 + std::ranges::count(std::string_view(text).substr(0, zero), '\n')));
  }
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  return text;
}

void replace_file(const std::filesystem::path& path, std::string_view contents) {
  require_writable(path);
  // Through any link, so that the link survives.
  const std::filesystem::path target = std::filesystem::weakly_canonical(path);
  const std::string temporary = fmt::format("{}.{}.tmp", target.string(), getpid());
  const HeldSignals held;
  const File file(std::fopen(temporary.c_str(), "wbe"));
  if (!file || std::fwrite(contents.data(), 1, contents.size(), file.get()) != contents.size() ||
      std::fflush(file.get()) != 0 || fsync(fileno(file.get())) != 0 ||
      std::rename(temporary.c_str(), target.c_str()) != 0) {
    const int error = errno;
    unlink(temporary.c_str());
    refuse(path, "write it", error);
  }
}

FolderLock::FolderLock(const std::filesystem::path& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) refuse(folder, "make the folder", error.value());
  folder_ = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder_ < 0 || flock(folder_, LOCK_EX) != 0) refuse(folder, "lock the folder");
}

FolderLock::~FolderLock() { close(folder_); }

void require_writable(const std::filesystem::path& path) {
  if (std::filesystem::exists(path) && !std::filesystem::is_regular_file(path)) {
    throw InputError(fmt::format("{}: cannot write it: not a regular file", path.string()));
  }
  if (access(std::filesystem::absolute(path).parent_path().c_str(), W_OK) != 0) {
    refuse(path, "write in its folder");
  }
}

}  // namespace kg
