#pragma once
#include <string>

#include "driver/lane.h"

namespace kg {

// Names the one declaration under which the record's failing problems would pass, if there is one.
std::string declaration_hint(Lane& lane, const Case& one, const Record& record);

}  // namespace kg
