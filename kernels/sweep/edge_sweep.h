// An op's designed shapes, and what they become for a variant that does not take them all.
#pragma once
#include <functional>

#include <kernelgate/registry.h>

#include "kernels/sweep/role.h"

namespace kg {

struct SweptShape {
  std::shared_ptr<const Problem> problem;
  SweepRole role = SweepRole::drift;
};

struct VariantSweep {
  std::vector<SweptShape> shapes;  // No two are equal.
  std::string gap;  // Why they are too few to mean anything; empty if they are enough.
};

// No two are equal. Throws InputError if the op cannot read one of its own edges.
std::vector<SweptShape> designed_sweep(const Op& op, std::uint64_t seed);

// Reshapes each to the sizes that the variant states. For one that it rejects all the same, it
// looks for the nearest that it takes. `keep_alive` is called often, since `rejects` can be slow.
VariantSweep fit_sweep(const std::vector<SweptShape>& designed, const AnyVariant& variant,
                       const std::function<void()>& keep_alive = {});

}  // namespace kg
