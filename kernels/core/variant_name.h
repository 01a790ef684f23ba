// What the name of a variant may hold, and what it says.
#pragma once
#include <string>
#include <string_view>

namespace kg {

// Letters, digits and '_', so that a name needs no quoting in an id, a filter or a pattern.
bool is_variant_name(std::string_view name);

// Whether its target is `backend`, or its name has that as a word.
bool is_in_backend(const std::string& variant, std::string_view target, const std::string& backend);

}  // namespace kg
