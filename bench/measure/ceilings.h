// What one core of this machine can do at best. Each figure is measured when it is first needed.
#pragma once
#include <map>

#include <kernelgate/arithmetic.h>

namespace kg {

class Ceilings {
 public:
  // Operations a second on operands of `format`; 0 if this CPU's peak is not known.
  double operations(Format format);
  // Bytes read or written a second, over a working set of this size.
  double bandwidth(double bytes);

  static constexpr double kSmallestSet = 16 << 10, kLargestSet = 256 << 20;

  // All that has been measured.
  const std::map<Format, double>& peaks() const { return peaks_; }
  const std::map<double, double>& bandwidths() const { return bandwidths_; }  // By working set.

 private:
  std::map<Format, double> peaks_;
  std::map<double, double> bandwidths_;
};

// Whether the system changes the clock rate with the load.
bool frequency_scales();

}  // namespace kg
