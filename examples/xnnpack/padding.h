// XNNPACK's paddings are unsigned. A negative trailing one is input that a window leaves unread, or
// a deconvolution's "adjustment", and must be less than a stride.
#pragma once
#include <algorithm>

#include <kernelgate/kernelgate.h>

inline kg::Index trailing_pad(const kg::ConvShape& s, const kg::Axis& axis) {
  return std::max<kg::Index>(s.trailing_pad(axis), 0);
}

inline kg::Index adjustment(const kg::ConvShape& s, const kg::Axis& axis) {
  return trailing_pad(s, axis) - s.trailing_pad(axis);
}

inline const char* rejects_padding(const kg::ConvShape& s) {
  for (const kg::Axis& axis : s.axes()) {
    if (axis.pad < 0) return "the leading padding is negative";
    if (adjustment(s, axis) >= axis.stride)
      return "the trailing padding is short by a stride or more";
  }
  return nullptr;
}
