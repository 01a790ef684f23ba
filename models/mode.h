// A back end in a precision, and the variants that it gives to a layer.
#pragma once
#include <map>

#include "models/backend.h"

namespace kg::model {

struct Mode {
  std::string name;                                         // Letters, digits and '_'.
  std::vector<const AvailableVariant*> available_variants;  // Best first.
  std::string precision = "f32";
  // By layer. With any, each layer takes its own, or else `precision`, whatever feeds it.
  std::map<std::string, std::string> plan = {};

  // To try in turn. Products lead in the mode's precision. Other ops take it only if their inputs
  // have it already, as no runtime would convert just for them.
  std::vector<std::string> precisions_for(const std::string& layer, bool leads_or_follows) const;
};

// Takes fp32 for f32 and fp16 for f16, in any letter case. Throws InputError.
std::string precision_named(std::string_view name);

// The variants whose target or suite is `name`, or whose own name has it as a word; all for "".
// Ours come before peers, then earlier suites, wider targets and plainer names. Throws InputError
// if a name fits none.
std::vector<const AvailableVariant*> offers_of(const Backend& backend, const std::string& name);

// A back end in each precision that is named or else that its variants have. Throws InputError.
std::vector<Mode> modes_of(const Backend& backend, const std::string& backend_name,
                           const std::vector<std::string>& named);

}  // namespace kg::model
