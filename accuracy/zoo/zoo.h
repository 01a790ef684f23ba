// For tests: kernels that are known to be right or wrong, on which the gate itself is scored.
#pragma once
#include <string>
#include <vector>

#include <kernelgate/testing/tolerance.h>
#include <kernelgate/variant.h>

#include "kernels/core/failure.h"

namespace kg::zoo {

// Of an edge sweep. Plain loops take seconds over its few largest.
enum class Shapes : std::uint8_t { cheap, all };

struct FaultyKernel {
  AnyVariant variant;
  FailureKind kind = FailureKind::wrong_value;  // What the gate must report.
  Shapes shapes = Shapes::cheap;                // That it takes to show the fault.
};

struct Zoo {
  std::vector<AnyVariant> correct;
  std::vector<FaultyKernel> faulty;
};

void add_float_dots(Zoo& zoo);
void add_integer_dots(Zoo& zoo);
void add_winograd(Zoo& zoo);
void add_row_ops(Zoo& zoo);
void add_shape_faults(Zoo& zoo);
void add_attention(Zoo& zoo);
void add_narrow_sums(Zoo& zoo);
void add_threads_and_caches(Zoo& zoo);
void add_declared_algorithms(Zoo& zoo);
void add_custom_ops(Zoo& zoo);

const Zoo& all_kernels();

// What the gate reports on the op's edge sweep for `seed`, or empty if nothing. It runs in a child
// process, and stops at the first failure.
std::string first_failure(const AnyVariant& variant, std::uint64_t seed,
                          Shapes shapes = Shapes::cheap);

// Empty if the same sweep reports the kernel's kind of failure; otherwise what it reported instead.
// A crash counts only while the kernel's own code runs.
std::string why_missed(const FaultyKernel& kernel, std::uint64_t seed);

// The same sweep on ordinary data only, judged by each of kToleranceNames: which of them object.
std::vector<bool> objections(const AnyVariant& variant, std::uint64_t seed, Shapes shapes);

}  // namespace kg::zoo
