// The probes that the built-in ops share. A name seeds its probe's data and is stored in baselines,
// so it never changes.
#pragma once

namespace kg {

// Ordinary data, which is also what gets timed.
inline constexpr const char* kNormalProbe = "normal";
// Terms of one sign, whose rounding errors do not cancel against the result.
inline constexpr const char* kPositiveProbe = "positive";
// Below zero throughout, which a maximum that starts at zero gets wrong.
inline constexpr const char* kNegativeProbe = "negative";
// Few terms that count, which keeps the limit tight at any length.
inline constexpr const char* kSparseProbe = "sparse";
// Subnormal inputs.
inline constexpr const char* kTinyProbe = "tiny";
// NaN and infinities among ordinary data.
inline constexpr const char* kNonFiniteProbe = "non_finite";
// Bit patterns at random. 65,536 elements take every value of a 16-bit format.
inline constexpr const char* kEveryMagnitudeProbe = "every_magnitude";
// From a hundredth of the usual size to thirty times it.
inline constexpr const char* kWideProbe = "wide";
// Ordinary data, scaled as far up as the operands hold, and then by any power of two.
inline constexpr const char* kMagnitudesProbe = "magnitudes";
// Runs, bands and blocks of scores that are hidden by -Inf or by a finite sentinel.
inline constexpr const char* kMaskedProbe = "masked";
// Exponents that overflow, unless the maximum is taken out.
inline constexpr const char* kHighProbe = "high";
// Exponents that underflow, unless it is.
inline constexpr const char* kLowProbe = "low";
// Scores far apart.
inline constexpr const char* kPeakedProbe = "peaked";
// One live element in sixteen, in each lane by turns.
inline constexpr const char* kSixteenthProbe = "sixteenth";
// A mean far above the spread, where a variance from squares cancels.
inline constexpr const char* kLargeMeanProbe = "large_mean";
// Rows with no spread at all.
inline constexpr const char* kConstantProbe = "constant";
// Small whole numbers, whose result is exact in any order of summation.
inline constexpr const char* kUnitsProbe = "units";
// Results halfway between two integers, for a declared rounding rule.
inline constexpr const char* kTiesProbe = "ties";
// One weight scale and zero points of 0, for which libraries take another path.
inline constexpr const char* kPerTensorProbe = "per_tensor";
// The ends of the integer range, and outputs that saturate.
inline constexpr const char* kExtremeProbe = "extreme";
// The largest positive sums that integers can make.
inline constexpr const char* kExtremeHighProbe = "extreme_high";
// The largest negative ones.
inline constexpr const char* kExtremeLowProbe = "extreme_low";
// A multiplier that takes most outputs past their range.
inline constexpr const char* kSaturatingProbe = "saturating";

// The size of weights in blocks on the tiny probe. A block's scale is then subnormal in fp16.
inline constexpr double kTinyBlockWeights = 0x1p-14;

}  // namespace kg
