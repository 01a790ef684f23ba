// Holding a problem to the sizes that a variant states, and fitting one to them.
#pragma once
#include <span>

#include <kernelgate/op.h>
#include <kernelgate/size_rule.h>

namespace kg {

// Such as "k must be a multiple of 32"; empty if every rule holds.
std::string broken_rule(std::span<const SizeRule> rules, const std::vector<NamedSize>& sizes);

// Sizes near to these that keep the rules. Unless `is_frugal`, short lengths become several blocks.
std::vector<Index> fitted_sizes(std::span<const SizeRule> rules,
                                const std::vector<NamedSize>& sizes, bool is_frugal);

// Why no problem of the op could keep these rules; empty if one could.
std::string mistake_in_rules(std::span<const SizeRule> rules, const Op& op);

}  // namespace kg
