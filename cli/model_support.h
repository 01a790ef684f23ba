// What the `model` commands share.
#pragma once
#include "cli/arguments.h"
#include "models/command/comparison.h"

namespace kg {

// Which variants run a model, and how. Returns --backend.
Option add_backend_options(const Options& options, Arguments& arguments);
// The model's file, with --dim, --input and --stop-at.
void add_model_file_options(const Options& options, Arguments& arguments);

// Writes --html and, unless JSON is wanted, prints the tables.
void show_comparison(const Arguments& arguments, const model::Comparison& comparison);
// Prints the JSON, or else the verdict.
Outcome conclude_comparison(const Arguments& arguments, const model::Comparison& comparison);

}  // namespace kg
