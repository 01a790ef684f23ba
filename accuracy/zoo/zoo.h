// For tests: kernels that are known to be right or wrong, on which the gate itself is scored.
#pragma once
#include <string>
#include <vector>

#include <kernelgate/testing/tolerance.h>
#include <kernelgate/variant.h>

#include "kernels/core/failure.h"

namespace kg::zoo {

struct FaultyKernel {
  AnyVariant variant;
  FailureKind kind = FailureKind::wrong_value;  // What the gate must report.
};

struct Zoo {
  std::vector<AnyVariant> correct;
  std::vector<FaultyKernel> faulty;
};

void add_float_dots(Zoo& zoo);
void add_integer_dots(Zoo& zoo);
void add_winograd(Zoo& zoo);
void add_row_ops(Zoo& zoo);

const Zoo& all_kernels();

// What the gate reports on the op's edge sweep for `seed`, or empty if nothing. It runs in a child
// process, stops at the first failure, and leaves out the few largest shapes to save time.
std::string first_failure(const AnyVariant& variant, std::uint64_t seed);

// Empty if the same sweep reports the kernel's kind of failure; otherwise what it reported instead.
// A crash counts only while the kernel's own code runs.
std::string why_missed(const FaultyKernel& kernel, std::uint64_t seed);

// The same sweep on ordinary data only, judged by each of kToleranceNames: which of them object.
std::vector<bool> objections(const AnyVariant& variant, std::uint64_t seed);

}  // namespace kg::zoo
