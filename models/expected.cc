#include "models/expected.h"

#include <fmt/format.h>

#include <cmath>

#include "accuracy/check/judge.h"

namespace kg::model {

Tolerance as_onnx_tests() {
  return {"ONNX's tolerance", [](double actual, double expected, double largest, Format format) {
            if (is_integer(format)) return actual == expected;
            return std::abs(actual - expected) <=
                   1e-7 + 1e-3 * std::abs(expected) + 2 * unit_roundoff(format) * largest;
          }};
}

std::string difference(const Value& actual, const Value& expected, const Tolerance& tolerance) {
  if (actual.type != expected.type)
    return fmt::format("is {}, expected {}", traits(actual.type).name, traits(expected.type).name);
  if (actual.dims != expected.dims)
    return fmt::format("has the shape {}, expected {}", dims_text(actual.dims),
                       dims_text(expected.dims));
  std::vector<double> stored = actual.values;
  for (double& value : stored) value = cast_to(actual.type, value);
  const std::vector<Index> wrong =
      tolerance.mismatches(stored, expected.values, traits(actual.type).format);
  if (wrong.empty()) return "";
  return fmt::format("has {} of {} elements not within {}; {} is {:.9g}, expected {:.9g}",
                     wrong.size(), stored.size(), tolerance.name,
                     dims_text(coordinates(wrong[0], actual.dims)), stored[wrong[0]],
                     expected.values[wrong[0]]);
}

}  // namespace kg::model
