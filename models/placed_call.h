// A call on the variant that a mode gives it.
#pragma once
#include "models/encoding.h"
#include "models/mode.h"

namespace kg::model {

struct Executed {
  Response response;
  // As real numbers. Empty if the kernel gave nothing.
  std::vector<double> output, ideal;
};

class PlacedCall {
 public:
  // The best variant in the first of `precisions` that has one. `truth` is the call's exact result,
  // on which an integer variant is calibrated.
  static std::optional<PlacedCall> find(Backend& backend, const Mode& mode,
                                        const std::vector<std::string>& precisions,
                                        const Call& call, const std::vector<double>& truth,
                                        bool feeds_only_relu);

  // For that call, or for one of the same problem on other data.
  Executed run(const Call& call, Effort effort) const;

  const AvailableVariant& available() const { return *offer_; }
  const std::string& problem() const { return problem_; }
  bool rectifies() const { return encodings_.rectifies; }
  // The operands as the variant gets them.
  Reals operands(const Call& call) const;

 private:
  PlacedCall(Backend& backend, const AvailableVariant& available, const Call& call,
             CallEncodings encodings);
  static std::optional<PlacedCall> on(Backend& backend, const AvailableVariant& available,
                                      const Call& call, const std::vector<double>& truth,
                                      bool feeds_only_relu);

  Backend* backend_;
  const AvailableVariant* offer_;
  std::string problem_;
  CallEncodings encodings_;
  bool adds_bias_ = false;  // The variant has no bias of its own.
};

}  // namespace kg::model
