// Times that were taken apart, in other processes or on other days.
#pragma once
#include "kernels/record.h"

namespace kg {

// Both records have a time. Only a ratio beyond `margin`, or a wide default, gets a direction.
// Google Benchmark's rows must also show it beyond chance, with false alarms shared over `cases`.
TimeChange stored_change(const Record& base, const Record& head, std::optional<double> margin,
                         std::size_t cases);

}  // namespace kg
