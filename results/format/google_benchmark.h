// The JSON that any Google Benchmark program writes, as a run of foreign records.
#pragma once
#include "base/json.h"
#include "results/format/run_file.h"

namespace kg {

// A record for each benchmark, with its real time. Throws InputError.
Run read_google_benchmark(JsonReader& reader);

}  // namespace kg
