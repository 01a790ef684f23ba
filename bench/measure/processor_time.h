// The processor time that this process has used.
#pragma once
#include <functional>

namespace kg {

// Of all its threads.
double processor_seconds();

// Whether threads besides the caller's did a real share of `work`.
bool spreads_over_threads(const std::function<void()>& work);

// Whether it has threads besides the caller's now, at work or not.
bool has_other_threads();

}  // namespace kg
