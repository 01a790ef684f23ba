// How far a kernel is from its reference, in the figures that drift is judged by.
#pragma once
#include <string>
#include <vector>

#include <kernelgate/format.h>

namespace kg {

// The error on one probe, of one autotuning candidate at one thread count.
struct ErrorStats {
  std::string probe = {};
  Index samples = 0;     // Independent errors behind `rms`.
  double rms = 0;        // Of (output - reference) / sigma; in steps for integers.
  double worst_z = 0;    // Shown, never gated: reordering a sum moves it widely.
  Index misrounded = 0;  // Outputs narrower than fp32 that are not the nearest value.
  int candidate = 0;
  int threads = 1;  // 1 for a kernel that does not ask.

  // Only such figures can be pooled or compared.
  bool is_like(const ErrorStats& other) const;
  // Such as "the normal probe of candidate 2 on 4 threads".
  std::string source() const;
  void pool(const ErrorStats& other);
  bool operator==(const ErrorStats&) const = default;
};

// Pools `figures` into the entry of `all` that is like it.
void pool_by_probe(std::vector<ErrorStats>& all, const ErrorStats& figures);

}  // namespace kg
