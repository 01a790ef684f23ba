#pragma once
#include <string>

#include "driver/check/worker_pool.h"

namespace kg {

// Names the one declaration under which the record's failing problems would pass, if there is one.
std::string declaration_hint(WorkerPool& workers, const Case& test_case, const Record& record);

}  // namespace kg
