#include "base/progress.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

namespace kg {
namespace {

constexpr const char* kClearLine = "\r\x1b[K";
constexpr std::size_t kBarWidth = 24;

std::size_t terminal_width() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

Progress::Progress(std::string activity, std::size_t total, bool shown)
    : activity_(std::move(activity)),
      total_(total),
      shown_(shown),
      on_terminal_(isatty(STDERR_FILENO) == 1) {}

Progress::~Progress() {
  if (drawn_) std::fputs(kClearLine, stderr);
}

void Progress::advance(const std::string& finished) {
  using std::chrono::milliseconds;
  const std::scoped_lock lock(mutex_);
  ++done_;
  const auto now = Clock::now();
  if (!shown_ || now - last_ < milliseconds(on_terminal_ ? 100 : last_ == start_ ? 1000 : 5000))
    return;
  last_ = now;
  const std::string count = fmt::format("{}/{}, {:.0f} s", done_, total_,
                                        std::chrono::duration<double>(now - start_).count());
  if (!on_terminal_) return fmt::print(stderr, "{} {}\n", activity_, count);
  const std::string bar =
      fmt::format("{} [{:<{}}] {}  {}", activity_, std::string(kBarWidth * done_ / total_, '#'),
                  kBarWidth, count, finished);
  fmt::print(stderr, "{}{}", kClearLine, bar.substr(0, terminal_width() - 1));
  drawn_ = true;
}

}  // namespace kg
