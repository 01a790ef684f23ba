// Plain-text tables, and figures with their units.
#pragma once
#include <string>
#include <string_view>
#include <vector>

namespace kg {

class Table {
 public:
  // A heading that starts with '>' is that of a right-aligned column.
  explicit Table(std::vector<std::string> headings);

  void add(std::vector<std::string> cells);
  std::string text() const;

 private:
  std::vector<std::vector<std::string>> rows_;
  std::vector<bool> right_aligned_;
};

std::string time_text(double nanoseconds);
std::string rate_text(double operations, double nanoseconds, bool integer);
// With control characters replaced, so that a user's text cannot drive the terminal.
std::string printable(std::string_view text);
// As one word of a shell command.
std::string shell_word(std::string_view text);

}  // namespace kg
