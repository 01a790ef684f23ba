#include "operator.h"

#include <stdexcept>
#include <string>

void initialize() { check(xnn_initialize(nullptr)); }

void check(xnn_status status) {
  if (status == xnn_status_success) return;
  if (status == xnn_status_invalid_parameter)
    throw std::runtime_error("XNNPACK: invalid parameter");
  if (status == xnn_status_unsupported_parameter)
    throw std::runtime_error("XNNPACK: unsupported parameter");
  throw std::runtime_error("XNNPACK: status " + std::to_string(status));
}
