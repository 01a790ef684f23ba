#include "base/channel.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>

namespace kg {

Channel::~Channel() { close(socket_); }

void Channel::send(std::string_view line) const {
  while (!line.empty()) {
    const ssize_t sent = ::send(socket_, line.data(), line.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return;
    if (sent > 0) line.remove_prefix(sent);
  }
}

std::optional<std::string> Channel::receive(int milliseconds) {
  std::size_t end = pending_.find('\n');
  while (end == std::string::npos) {
    pollfd readable{.fd = socket_, .events = POLLIN, .revents = 0};
    if (closed_ || poll(&readable, 1, milliseconds) <= 0) return std::nullopt;
    std::array<char, 16384> chunk{};
    const ssize_t count = read(socket_, chunk.data(), chunk.size());
    closed_ = count <= 0;
    if (closed_) return std::nullopt;
    pending_.append(chunk.data(), count);
    end = pending_.find('\n', pending_.size() - count);
  }
  std::string line = pending_.substr(0, end);
  pending_.erase(0, end + 1);
  return line;
}

}  // namespace kg
