#pragma once
#include "results/format/run_file.h"

namespace kg {

// Joins the shards of one run. A shard that is absent, or is of another commit or selection, makes
// the result incomplete. Throws InputError for a file that is damaged, no shard, or given twice.
Run merge_shards(const std::vector<std::filesystem::path>& files);

}  // namespace kg
