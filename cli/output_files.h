// The files that a command's options ask for, and what they may replace.
#pragma once
#include "cli/arguments.h"

namespace kg {

// Before the work that would fill them. An output may replace only an empty file or an earlier
// output of its own kind, and never an input, the baseline or another output. Throws InputError.
void require_safe_outputs(const Arguments& arguments, std::vector<std::filesystem::path> inputs);

// Whether one of them is standard output, which then carries nothing else.
bool writes_to_standard_output(const Arguments& arguments);

// Also to "-", a pipe or a device.
void write_output(const std::filesystem::path& path, std::string_view contents);

}  // namespace kg
