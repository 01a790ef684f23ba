#pragma once
#include <stdexcept>

#pragma GCC visibility push(default)
namespace kg {

// Bad usage or input: the user can fix it, and the message says what and where.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace kg
#pragma GCC visibility pop
