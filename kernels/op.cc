#include "kernels/op.h"

namespace kg {

std::unique_ptr<Problem> parse_problem(const Op& op, std::string_view text, Index batch) {
  Descriptor descriptor(text);
  auto problem = op.parse(descriptor, batch);
  descriptor.refuse_unused_attributes();
  return problem;
}

}  // namespace kg
