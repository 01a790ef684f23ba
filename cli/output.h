// What the commands print, and the files that their options ask for.
#pragma once
#include "cli/arguments.h"
#include "driver/plan/config.h"
#include "results/gate/diff.h"

namespace kg {

// To standard output, or to standard error if that carries an output file.
void print(const Arguments& arguments, const std::string& text);

std::filesystem::path baseline_folder(const Arguments& arguments, const Config& config);

DiffOptions diff_options(const Arguments& arguments, const Config& config);

// The run file and the reports.
void write_outputs(const Arguments& arguments, const Run& head, const Diff& result);

// Diffs, writes the outputs and prints the result.
Diff report_diff(const Arguments& arguments, const Config& config, const Run& base,
                 const Run& head);

}  // namespace kg
