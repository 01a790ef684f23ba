// Checking one case in the suite's own process, where a debugger, a profiler or a sanitizer sees
// it.
#pragma once
#include "driver/plan/selection.h"
#include "suite/protocol/exit_code.h"

namespace kg {

// `id` reads op/variant/problem. After the check it makes `calls` plain calls on the data that
// would be timed. Throws InputError.
Outcome run_in_process(const std::string& id, const Selection& selection, Index calls);

}  // namespace kg
