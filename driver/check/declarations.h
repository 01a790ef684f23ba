// The declarations that a hint may offer.
#pragma once
#include <functional>

#include "suite/protocol/protocol.h"

namespace kg {

struct Declaration {
  enum class Kind : std::uint8_t {
    behaviour,      // It changes which data the kernel gets, or what it may make of special ones.
    approximation,  // It widens the limit for errors of a function.
    rounding,       // It widens the limit for errors of rounding, which fall on every output.
    truncation,     // The same, and they lean toward zero.
  };
  Kind kind;
  std::string meaning;
  std::function<void(Arithmetic&)> apply;
};

// Those that suit the variant's types, tightest first.
std::vector<Declaration> declarations_for(const Numerics& numerics);

// Whether the errors behind these results, of checks under the declaration, look as it predicts.
bool explains(const Declaration& declaration, const std::vector<VariantResult>& results);

// The fields in which `wanted` differs, as they are written in C++: ".operands = kg::tf32".
std::string changed_fields(const Arithmetic& declared, const Arithmetic& wanted);

}  // namespace kg
