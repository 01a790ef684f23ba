// Where in an output the wrong elements lie, in words and as a picture.
#pragma once
#include <span>
#include <string>

#include "accuracy/check/judge.h"

namespace kg {

// Such as "the last column", "one border (the first row)", "one channel (3)" or "every element",
// followed by "a rounding bias" if the errors are small and lean one way. `wrong` is not empty.
std::string name_pattern(std::span<const WrongElement> wrong, const Operand& output);

// Rows by columns, with all other axes folded together. '#' marks a wrong element.
std::string error_map(std::span<const WrongElement> wrong, const Operand& output);

}  // namespace kg
