#pragma once
#include "base/channel.h"

namespace kg {

// From now on, a fatal signal first sends a remark with the buffer, the offset and the stack. The
// channel must last until the process ends.
void report_crashes_to(const Channel& channel);

}  // namespace kg
