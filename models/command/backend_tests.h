// `model test`: folders in the layout of ONNX's backend tests.
#pragma once
#include <filesystem>

#include "models/mode.h"
#include "results/format/run_file.h"

namespace kg::model {

struct TestResult {
  std::string name;
  Status status = Status::ok;
  std::string reason = {};
  std::vector<std::string> variants = {};  // None if it all ran on the reference.
  bool is_bad_input = false;
};

struct TestResults {
  std::vector<TestResult> tests;

  Outcome outcome() const;
};

// Each folder is a test, or holds tests at any depth. One passes if the fp64 outputs are the
// expected ones, and each kernel of each mode keeps to its limit. Throws InputError if a folder has
// no test.
TestResults run_backend_tests(const std::vector<std::filesystem::path>& folders, Backend& backend,
                              const std::vector<Mode>& modes);

std::string tests_text(const TestResults& results);
std::string tests_json(const TestResults& results);

}  // namespace kg::model
