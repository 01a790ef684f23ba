#pragma once
#include "kernels/format.h"

namespace kg {

// What a kernel asks of its operands' memory, in bytes.
struct Needs {
  Index alignment = 1;  // At least that of the element type is always given.
  Index over_read = 0;  // Readable past the end of each operand.

  bool exceeds(const Needs& other) const {
    return alignment > other.alignment || over_read > other.over_read;
  }
  bool operator==(const Needs&) const = default;
};

}  // namespace kg
