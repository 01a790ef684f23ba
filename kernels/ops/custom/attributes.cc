#include "kernels/ops/custom/attributes.h"

#include <fmt/format.h>

#include <kernelgate/error.h>

namespace kg {

double Sizes::attribute(std::string_view name) const {
  for (const auto& [own_name, value] : attributes) {
    if (own_name == lower_case(name)) return value;
  }
  throw std::invalid_argument(fmt::format("the op has no attribute '{}'", name));
}

std::vector<AttributeValues> attributes_of(const OpDefinition& op) {
  std::vector<AttributeValues> all;
  for (const std::string_view word : split(op.attributes, ' ')) {
    if (word.empty()) continue;
    const auto parts = split(word, '=');
    if (parts.size() != 2 || parts[0].empty())
      throw InputError(
          fmt::format("{}: an attribute reads NAME=VALUE|VALUE..., not '{}'", op.name, word));
    AttributeValues& attribute = all.emplace_back(lower_case(parts[0]));
    for (const std::string_view value : split(parts[1], '|'))
      attribute.values.push_back(parse_finite(value, attribute.name));
  }
  return all;
}

Sizes with_defaults(const OpDefinition& op, std::vector<Index> numbers) {
  Sizes sizes(std::move(numbers));
  for (const auto& [name, values] : attributes_of(op))
    sizes.attributes.emplace_back(name, values.front());
  return sizes;
}

std::string custom_text(const OpDefinition& op, const Sizes& sizes) {
  std::string text = sizes_text(sizes);
  for (const auto& [name, values] : attributes_of(op)) {
    const auto value = static_cast<float>(sizes.attribute(name));
    if (value != values.front()) text += fmt::format(",{}={}", name, value);
  }
  return text;
}

std::vector<NamedSize> named_sizes(const OpDefinition& op, const Sizes& sizes) {
  const auto words = split(op.sizes, ' ');
  std::vector<NamedSize> named;
  named.reserve(sizes.size());
  for (std::size_t i = 0; i < sizes.size(); ++i)
    named.push_back({std::string(words.at(2 * i)), sizes[i], kLongAxis});
  return named;
}

std::size_t rank_of(const OpDefinition& op) { return (split(op.sizes, ' ').size() + 1) / 2; }

}  // namespace kg
