#include "kernels/core/variant_name.h"

namespace kg {

bool is_variant_name(std::string_view name) {
  return !name.empty() && name.find_first_not_of(
                              "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") ==
                              std::string_view::npos;
}

bool is_in_backend(const std::string& variant, std::string_view target,
                   const std::string& backend) {
  return target == backend || ("_" + variant + "_").contains("_" + backend + "_");
}

}  // namespace kg
