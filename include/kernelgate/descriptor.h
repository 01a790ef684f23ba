// The grammar that all problems share: `body[,attribute[=value]]...[_n"name[*uses]"]`.
// The body is benchdnn's notation. Letter case matters only in the name. Attributes may also
// follow a name that has no quotes.
#pragma once
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <kernelgate/format.h>
#include <kernelgate/text.h>

#pragma GCC visibility push(default)
namespace kg {

// The limits of a descriptor: on one size, on their number, and on the elements of a tensor.
inline constexpr Index kLargestSize = (Index{1} << 31) - 1;
inline constexpr std::size_t kMostDimensions = 8;
inline constexpr Index kMostElements = Index{1} << 46;

// Everything here throws InputError on bad text.
class Descriptor {
 public:
  explicit Descriptor(std::string_view text);

  // The text before the attributes, in lower case.
  const std::string& body() const { return body_; }
  // Empty if it has none.
  const std::string& name() const { return name_; }
  // How often the network uses this shape.
  Index uses() const { return uses_; }

  // Each consumes the attribute.
  bool take_flag(const std::string& key);
  std::optional<std::string> take_value(const std::string& key);
  // Names the first attribute that nothing has taken.
  void refuse_unused_attributes() const;

 private:
  void read_name(std::string_view text);

  std::string body_;
  std::string name_;
  Index uses_ = 1;
  std::map<std::string, std::optional<std::string>> attributes_;
};

// `attribute` starts with its comma, and goes before any name.
std::string with_attribute(std::string_view descriptor, std::string_view attribute);

// `what` names the number in messages. Its magnitude is at most kLargestSize.
Index parse_integer(std::string_view text, std::string_view what, Index lowest = 1);
// Refuses NaN and infinities.
float parse_finite(std::string_view text, std::string_view what);
// Numbers joined by 'x'.
std::vector<Index> parse_sizes(std::string_view text, std::string_view what, Index lowest = 1);
// The other way.
std::string sizes_text(std::span<const Index> sizes);

// Refuses a result above kMostElements, so that no later index can overflow.
Index product(std::span<const Index> sizes);

// Values below `size` and not below `lowest` for a shrinker to try, smallest first.
std::vector<Index> smaller_sizes(Index size, Index lowest = 1);

// text_of(sizes), with each size in turn made each of its smaller ones.
template <class TextOf>
std::vector<std::string> smaller_shapes(const std::vector<Index>& sizes, TextOf text_of) {
  std::vector<std::string> texts;
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    std::vector<Index> other = sizes;
    for (const Index size : smaller_sizes(sizes[i])) {
      other[i] = size;
      texts.push_back(text_of(other));
    }
  }
  return texts;
}

}  // namespace kg
#pragma GCC visibility pop
