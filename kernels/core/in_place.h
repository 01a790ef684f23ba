// The attribute `inplace`, by which the first output takes the memory of the first activation that
// has its dimensions. The op itself never sees it.
#pragma once
#include <kernelgate/op.h>

namespace kg {

inline constexpr const char* kInPlaceAttribute = ",inplace";

bool can_work_in_place(const Problem& problem);

// Throws InputError if it cannot.
std::unique_ptr<Problem> working_in_place(std::unique_ptr<Problem> problem);

}  // namespace kg
