#pragma once
#include "models/value.h"

namespace kg::model {

// What `work` returns. An InputError, of either kind, gets `place` before its message.
template <class Work>
auto naming(const std::string& place, Work work) {
  try {
    return work();
  } catch (const Unsupported& error) {
    throw Unsupported(place + ": " + error.what());
  } catch (const InputError& error) {
    throw InputError(place + ": " + error.what());
  }
}

}  // namespace kg::model
