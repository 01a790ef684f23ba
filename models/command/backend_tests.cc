#include "models/command/backend_tests.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/json.h"
#include "base/progress.h"
#include "base/table.h"
#include "models/expected.h"
#include "models/inputs.h"
#include "models/lockstep.h"
#include "models/onnx_file.h"
#include "models/rewrite.h"

namespace kg::model {
namespace {

namespace fs = std::filesystem;

std::set<fs::path> folders_in(const fs::path& folder) {
  std::error_code error;
  std::set<fs::path> folders;
  for (const auto& entry : fs::directory_iterator(folder, error)) {
    if (entry.is_directory()) folders.insert(entry.path());
  }
  if (error)
    throw InputError(
        fmt::format("{}: cannot read this folder: {}", folder.string(), error.message()));
  return folders;
}

bool is_data_set(const fs::path& folder) {
  return folder.filename().string().starts_with("test_data_set");
}

// A folder of data with no model is a test too, and a broken one.
void find_tests(const fs::path& folder, std::vector<fs::path>& tests, int depth = 0) {
  const std::set<fs::path> inner = folders_in(folder);
  if (fs::exists(folder / "model.onnx") || std::ranges::any_of(inner, is_data_set))
    return tests.push_back(folder);
  for (const fs::path& path : inner) {
    if (depth < 8) find_tests(path, tests, depth + 1);
  }
}

// Empty if it passes.
std::string run_data_set(const fs::path& folder, const Graph& graph, Backend& backend,
                         const std::vector<Mode>& modes, std::set<std::string>& variants) {
  Tensors given;
  for (std::size_t i = 0; i < graph.inputs.size(); ++i)
    given[graph.inputs[i].name] =
        std::make_shared<Value>(read_tensor(folder / fmt::format("input_{}.pb", i)));
  const Evaluation evaluation =
      run_in_lockstep(graph, complete_inputs(graph, given, {}, 0), backend, modes, {});
  for (std::size_t i = 0; i < graph.outputs.size(); ++i) {
    const std::string fault =
        difference(*evaluation.outputs[i], read_tensor(folder / fmt::format("output_{}.pb", i)),
                   as_onnx_tests());
    if (!fault.empty())
      return fmt::format("{}: the output '{}' {}", folder.filename().string(), graph.outputs[i],
                         fault);
  }
  for (const Pass& pass : evaluation.passes) {
    for (std::size_t i = 0; i < pass.layers.size(); ++i) {
      const Layer& layer = pass.layers[i];
      if (layer.available == nullptr) continue;
      const std::string variant =
          *variants.insert(layer.available->op + "/" + layer.available->name).first;
      if (!layer.failures.empty())
        return fmt::format("node '{}' on {}/{}: {}", graph.nodes[i].name, variant, layer.problem,
                           layer.failures[0].message);
    }
  }
  return "";
}

TestResult run_test(const fs::path& folder, Backend& backend, const std::vector<Mode>& modes) {
  TestResult result{
      (fs::absolute(folder) / "").lexically_normal().parent_path().filename().string()};
  try {
    const Graph graph = rewritten(read_model(folder / "model.onnx"));
    std::set<fs::path> sets = folders_in(folder);
    std::erase_if(sets, std::not_fn(is_data_set));
    if (sets.empty()) throw InputError(folder.string() + ": it has no test_data_set folder");
    std::set<std::string> variants;
    for (auto set = sets.begin(); set != sets.end() && result.reason.empty(); ++set)
      result.reason = run_data_set(*set, graph, backend, modes, variants);
    result.variants.assign(variants.begin(), variants.end());
    if (!result.reason.empty()) result.status = Status::failed;
  } catch (const Unsupported& error) {
    result.status = Status::unsupported;
    result.reason = error.what();
    if (const std::string file = (folder / "model.onnx").string() + ": ";
        result.reason.starts_with(file))
      result.reason.erase(0, file.size());
  } catch (const InputError& error) {
    result = {result.name, Status::failed, error.what(), {}, true};
  }
  return result;
}

}  // namespace

Outcome TestResults::outcome() const {
  if (std::ranges::any_of(tests, &TestResult::is_bad_input)) return Outcome::bad_input;
  if (std::ranges::any_of(tests, is_failure, &TestResult::status)) return Outcome::fail;
  return std::ranges::count(tests, Status::ok, &TestResult::status) > 0 ? Outcome::pass
                                                                        : Outcome::incomplete;
}

TestResults run_backend_tests(const std::vector<fs::path>& folders, Backend& backend,
                              const std::vector<Mode>& modes) {
  std::vector<fs::path> tests;
  for (const fs::path& folder : folders) {
    const std::size_t before = tests.size();
    find_tests(folder, tests);
    if (tests.size() == before)
      throw InputError(folder.string() + ": no model.onnx is in this folder or below it");
  }
  TestResults results;
  Progress progress("testing", tests.size(), true);
  for (const fs::path& test : tests)
    progress.advance(results.tests.emplace_back(run_test(test, backend, modes)).name);
  return results;
}

std::string tests_text(const TestResults& results) {
  Table table({"test", "status", "variants, or reason"});
  for (const TestResult& test : results.tests) {
    table.add({test.name, std::string(name_of(test.status)),
               !test.reason.empty()    ? test.reason
               : test.variants.empty() ? "reference"
                                       : fmt::format("{}", fmt::join(test.variants, ", "))});
  }
  const auto count = [&](Status status) {
    return std::ranges::count(results.tests, status, &TestResult::status);
  };
  return fmt::format("{}\n{}: {} ok, {} failed, {} unsupported.\n", table.text(),
                     verdict_word(results.outcome()), count(Status::ok), count(Status::failed),
                     count(Status::unsupported));
}

static void fields(JsonWriter& writer, const TestResult& test) {
  writer.required("name", test.name);
  writer.required("status", test.status);
  writer.required("reason", test.reason);
  writer.required("variants", test.variants);
}

static void fields(JsonWriter& writer, const TestResults& results) {
  writer.required("verdict", results.outcome());
  writer.required("tests", results.tests);
}

std::string tests_json(const TestResults& results) { return to_json(results, true); }

}  // namespace kg::model
