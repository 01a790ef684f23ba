// The grammar that all problems share: `body[,attribute[=value]]...[_n"name[*uses]"]`.
// The body is benchdnn's notation. Letter case matters only in the name.
#pragma once
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/format.h"

namespace kg {

inline constexpr Index kLargestSize = (Index{1} << 31) - 1;
inline constexpr Index kMostElements = Index{1} << 46;

// Everything here throws InputError on bad text.
class Descriptor {
 public:
  explicit Descriptor(std::string_view text);

  const std::string& body() const { return body_; }
  const std::string& name() const { return name_; }
  // How often the network uses this shape.
  Index uses() const { return uses_; }

  // Each consumes the attribute.
  bool take_flag(const std::string& key);
  std::optional<std::string> take_value(const std::string& key);
  void refuse_unused_attributes() const;

 private:
  void read_name(std::string_view text);

  std::string body_;
  std::string name_;
  Index uses_ = 1;
  std::map<std::string, std::optional<std::string>> attributes_;
};

std::string lower_case(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);

// `what` names the number in messages. Its magnitude is at most kLargestSize.
Index parse_integer(std::string_view text, std::string_view what, Index lowest = 1);
float parse_finite(std::string_view text, std::string_view what);
// Numbers joined by 'x'.
std::vector<Index> parse_sizes(std::string_view text, std::string_view what, Index lowest = 1);
std::string sizes_text(std::span<const Index> sizes);

// Refuses a result above kMostElements, so that no later index can overflow.
Index product(std::span<const Index> sizes);

// Values below `size` and not below `lowest` for a shrinker to try, smallest first.
std::vector<Index> smaller_sizes(Index size, Index lowest = 1);

}  // namespace kg
