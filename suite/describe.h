// What a worker tells the driver about problems, before any is run.
#pragma once
#include <functional>

#include "suite/protocol/protocol.h"

namespace kg {

// The variants are of one op. Bad text gives a ProblemInfo with an error.
ProblemInfo describe(const ShapeText& shape, const std::vector<AnyVariant>& variants);

// Adds the digest of the given tensors, or what is wrong with them.
void describe_data(const std::vector<AnyVariant>& variants, const std::vector<std::string>& tensors,
                   ProblemInfo& info);

// The shapes of all the variants' sweeps. Each variant declines those that are not in its own.
Reply describe_sweeps(const std::vector<AnyVariant>& variants, std::uint64_t seed,
                      const std::function<void()>& keep_alive);

}  // namespace kg
