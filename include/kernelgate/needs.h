#pragma once
#include <string>

#include <kernelgate/format.h>

#pragma GCC visibility push(default)
namespace kg {

// What a kernel asks of the harness. Sizes are in bytes.
struct Needs {
  Index alignment = 1;  // Of each operand. At least that of the element type is always given.
  Index over_read = 0;  // Readable past the end of each operand.
  // A device kernel that uses other streams than its context's, waits or allocates. No graph can
  // hold it, so each call is timed up to a device-wide wait, with its launch.
  bool synchronous = false;
  // The tasks of a `parallel_for` wait for each other, or write the same memory under locks or
  // atomics. They are then never run one at a time.
  bool concurrent_tasks = false;

  // Whether it asks for anything that `other` does not.
  bool exceeds(const Needs& other) const {
    return alignment > other.alignment || over_read > other.over_read ||
           (synchronous && !other.synchronous) || (concurrent_tasks && !other.concurrent_tasks);
  }
  // Such as "alignment 16 and over_read 0".
  std::string text() const {
    return std::string(concurrent_tasks ? "concurrent tasks, " : "") +
           (synchronous ? "synchronous calls, alignment " : "alignment ") +
           std::to_string(alignment) + " and over_read " + std::to_string(over_read);
  }
  bool operator==(const Needs&) const = default;
};

}  // namespace kg
#pragma GCC visibility pop
