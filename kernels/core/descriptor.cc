#include <kernelgate/descriptor.h>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <charconv>
#include <cmath>

#include <kernelgate/error.h>

namespace kg {
namespace {

constexpr std::size_t kLongestDescriptor = 1024;

bool is_digit(char c) { return c >= '0' && c <= '9'; }

// The `n` that starts the name follows a field, or precedes a quote.
std::size_t find_name(std::string_view text) {
  for (std::size_t i = 1; i < text.size(); ++i) {
    const bool follows_field = is_digit(text[i - 1]) || text[i - 1] == '_';
    if (text[i] == 'n' && (follows_field || text.substr(i + 1).starts_with('"'))) return i;
  }
  return std::string_view::npos;
}

}  // namespace

Descriptor::Descriptor(std::string_view text) {
  if (text.size() > kLongestDescriptor) {
    throw InputError(fmt::format("a descriptor has at most {} characters", kLongestDescriptor));
  }
  std::string fields = lower_case(text);
  if (const std::size_t name = find_name(fields); name != std::string_view::npos) {
    // A name without quotes ends where an attribute starts.
    const bool is_quoted = text.substr(name + 1).starts_with('"');
    const std::size_t end = is_quoted ? text.size() : std::min(text.find(',', name), text.size());
    read_name(text.substr(name + 1, end - name - 1));
    const std::size_t start = fields[name - 1] == '_' ? name - 1 : name;
    fields.erase(start, end - start);
  } else if (fields.ends_with('_')) {
    fields.pop_back();
  }

  const auto parts = split(fields, ',');
  body_ = parts.front();
  for (const std::string_view part : std::span(parts).subspan(1)) {
    const std::size_t equals = part.find('=');
    const auto [entry, added] = attributes_.try_emplace(std::string(part.substr(0, equals)));
    if (!added) throw InputError(fmt::format("attribute '{}' is given twice", entry->first));
    if (equals != std::string_view::npos) entry->second = part.substr(equals + 1);
  }
}

void Descriptor::read_name(std::string_view text) {
  if (text.starts_with('"')) {
    // Anything after it would be an attribute or a field that silently became part of the name.
    if (text.find('"', 1) != text.size() - 1) {
      throw InputError("the name must come last and end with its closing quote");
    }
    text = text.substr(1, text.size() - 2);
  }
  const std::size_t star = text.rfind('*');
  if (star != std::string_view::npos && star + 1 < text.size() &&
      std::ranges::all_of(text.substr(star + 1), is_digit)) {
    uses_ = parse_integer(text.substr(star + 1), "the count after '*'", 0);
    text = text.substr(0, star);
  }
  name_ = text;
}

bool Descriptor::take_flag(const std::string& key) {
  const auto entry = attributes_.extract(key);
  if (entry && entry.mapped()) throw InputError(fmt::format("'{}' takes no value", key));
  return !entry.empty();
}

std::optional<std::string> Descriptor::take_value(const std::string& key) {
  const auto entry = attributes_.extract(key);
  if (!entry) return std::nullopt;
  if (!entry.mapped()) throw InputError(fmt::format("'{0}' needs a value: {0}=...", key));
  return entry.mapped();
}

void Descriptor::refuse_unused_attributes() const {
  if (attributes_.empty()) return;
  throw InputError(fmt::format("unknown attribute '{}'", attributes_.begin()->first));
}

std::string with_attribute(std::string_view descriptor, std::string_view attribute) {
  const std::size_t name = std::min(find_name(lower_case(descriptor)), descriptor.size());
  std::string_view fields = descriptor.substr(0, name);
  if (fields.ends_with('_')) fields.remove_suffix(1);
  return fmt::format("{}{}_{}", fields, attribute, descriptor.substr(name));
}

Index parse_integer(std::string_view text, std::string_view what, Index lowest) {
  Index value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error == std::errc::invalid_argument || end != text.end()) {
    throw InputError(fmt::format("{} must be a whole number, not '{}'", what, text));
  }
  if (error != std::errc{} || value > kLargestSize) {
    throw InputError(fmt::format("{} is too large: {} is above {}", what, text, kLargestSize));
  }
  if (value < lowest) {
    throw InputError(fmt::format("{} must be at least {}, not {}", what, lowest, text));
  }
  return value;
}

float parse_finite(std::string_view text, std::string_view what) {
  float value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc{} || end != text.end() || !std::isfinite(value)) {
    throw InputError(fmt::format("{} must be a finite number, not '{}'", what, text));
  }
  return value;
}

std::vector<Index> parse_sizes(std::string_view text, std::string_view what, Index lowest) {
  std::vector<Index> sizes;
  for (const std::string_view part : split(text, 'x')) {
    sizes.push_back(parse_integer(part, what, lowest));
  }
  return sizes;
}

std::string sizes_text(std::span<const Index> sizes) {
  return fmt::format("{}", fmt::join(sizes, "x"));
}

Index product(std::span<const Index> sizes) {
  Index result = 1;
  for (const Index size : sizes) {
    if (__builtin_mul_overflow(result, size, &result) || result > kMostElements) {
      throw InputError(fmt::format("a tensor of {} elements is too large for any machine's memory",
                                   sizes_text(sizes)));
    }
  }
  return result;
}

std::vector<Index> smaller_sizes(Index size, Index lowest) {
  std::vector<Index> sizes;
  // Whole vectors come off too, because a fault in a tail survives only those steps.
  for (const Index candidate :
       {lowest, lowest + 1, size % 8, size % 16, size % 64, size / 2, size / 2 + 1, size - size / 8,
        size - 64, size - 16, size - 8, size - 4, size - 2, size - 1}) {
    if (candidate >= lowest && candidate < size) sizes.push_back(candidate);
  }
  std::ranges::sort(sizes);
  sizes.erase(std::ranges::unique(sizes).begin(), sizes.end());
  return sizes;
}

}  // namespace kg
