#pragma once
#include "models/call.h"

namespace kg::model {

// For a call whose operands were dequantized and whose result goes on `output`. The second operand
// may have a scale for each index of `channel_axis`. Nothing if no integer kernel could do it.
inline std::optional<StatedGrids> grids_of(const Value& first, const Value* second,
                                           const std::optional<QuantParams>& output,
                                           Index channel_axis = -1) {
  const auto fits = [](const Value& x, Index axis) {
    return x.grid && is_byte(x.grid->type) && (x.grid->scales.size() == 1 || x.grid->axis == axis);
  };
  if (!output || !fits(first, -1) || (second != nullptr && !fits(*second, channel_axis))) return {};
  return StatedGrids{first.grid, second != nullptr ? second->grid : std::nullopt, output};
}

}  // namespace kg::model
