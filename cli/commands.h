// What each command does, once its line is parsed. Each throws InputError.
#pragma once
#include "cli/arguments.h"
#include "driver/config.h"
#include "results/run_file.h"

namespace kg::commands {

Outcome init(const Arguments& arguments);

// On suites.
Outcome build(const Arguments& arguments);
Outcome list(const Arguments& arguments);
Outcome run(const Arguments& arguments);
Outcome gate(const Arguments& arguments);
Outcome compare(const Arguments& arguments);
Outcome calibrate(const Arguments& arguments);
Outcome explain(const Arguments& arguments);
Outcome bisect(const Arguments& arguments);

// On models.
Outcome model_test(const Arguments& arguments);
Outcome model_compare(const Arguments& arguments);
Outcome model_plan(const Arguments& arguments);
// For the other commands' --workload FILE.onnx.
void expand_models(Arguments& arguments);

// On stored results.
Outcome accept(const Arguments& arguments);
Outcome diff(const Arguments& arguments);
Outcome merge(const Arguments& arguments);
Outcome publish(const Arguments& arguments);
Outcome changes(const Arguments& arguments);
Outcome dashboard(const Arguments& arguments);

}  // namespace kg::commands
