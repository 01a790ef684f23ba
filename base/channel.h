// Lines of text over a socket, which the channel owns.
#pragma once
#include <optional>
#include <string>
#include <string_view>

namespace kg {

class Channel {
 public:
  explicit Channel(int socket) : socket_(socket) {}
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel();

  // If the other end is gone, the next `receive` finds that.
  void send(std::string_view line) const;
  // Nothing if no whole line came in time, or if the other end has closed. -1 waits for ever.
  std::optional<std::string> receive(int milliseconds);
  bool closed() const { return closed_; }

 private:
  int socket_;
  bool closed_ = false;
  std::string pending_;
};

}  // namespace kg
