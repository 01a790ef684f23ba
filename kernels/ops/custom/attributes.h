// The attributes of a custom op, from its text such as "eps=1e-5|0.001 causal=0|1".
#pragma once
#include <kernelgate/custom_op.h>

namespace kg {

struct AttributeValues {
  std::string name;
  std::vector<float> values;  // The default comes first.
};

// Throws InputError.
std::vector<AttributeValues> attributes_of(const OpDefinition& op);

// Those numbers, with every attribute at its default.
Sizes with_defaults(const OpDefinition& op, std::vector<Index> numbers);

// Canonical: it names only the attributes that differ from their defaults.
std::string custom_text(const OpDefinition& op, const Sizes& sizes);

// The sizes by the names that the op gives them.
std::vector<NamedSize> named_sizes(const OpDefinition& op, const Sizes& sizes);
std::size_t rank_of(const OpDefinition& op);

}  // namespace kg
