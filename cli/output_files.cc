#include "cli/output_files.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fstream>

#include <kernelgate/error.h>

#include "base/file.h"
#include "cli/output.h"
#include "history/site.h"
#include "results/format/baseline.h"

namespace kg {
namespace {

namespace fs = std::filesystem;

constexpr const char* kNowhere = "/dev/null";

struct Output {
  const char* option;
  fs::path path;
  const char* kind;
  std::string_view mark;  // In the first lines of every such file; empty for a run file.
};

std::vector<Output> outputs_of(const Arguments& arguments) {
  const bool is_plan = arguments.command == "model plan";
  std::vector<Output> outputs{
      {"--out", arguments.out, is_plan ? "a plan" : "a run file",
       is_plan ? R"("plan_format")" : ""},
      {"--html", arguments.html, "a report", kPageSignature},
      {"--markdown", arguments.markdown, "a summary", "## kernelgate: "},
      {"--junit", arguments.junit, "a JUnit report", R"(<testsuites name="kernelgate")"},
      {"--csv", arguments.csv, "a table", "commit,id,op,variant,problem,"}};
  std::erase_if(
      outputs, [](const Output& output) { return output.path.empty() || output.path == kNowhere; });
  return outputs;
}

bool is_standard_output(const fs::path& path) {
  struct stat own{};
  struct stat standard{};
  return path == "-" || (path != kNowhere && stat(path.c_str(), &own) == 0 &&
                         fstat(STDOUT_FILENO, &standard) == 0 && own.st_dev == standard.st_dev &&
                         own.st_ino == standard.st_ino);
}

// What is written to it replaces nothing.
bool is_stream(const fs::path& path) {
  const std::string name = path.string();
  return is_standard_output(path) || fs::is_other(path) || name == "/dev/stderr" ||
         name.starts_with("/dev/fd/") || name.starts_with("/proc/self/fd/");
}

// Also of a link to a file that is yet to be written.
fs::path destination_of(const fs::path& path) {
  const fs::path full = fs::absolute(path);
  return fs::weakly_canonical(fs::is_symlink(full) ? full.parent_path() / fs::read_symlink(full)
                                                   : full);
}

bool is_one_file(const fs::path& a, const fs::path& b) {
  if (a.empty() || b.empty()) return false;
  if (is_standard_output(a) && is_standard_output(b)) return true;
  if (is_stream(a) || is_stream(b)) return a == b;
  if (fs::exists(a) && fs::exists(b)) return fs::equivalent(a, b);
  return destination_of(a) == destination_of(b);
}

std::string start_of(const fs::path& path, std::size_t bytes) {
  std::string start(bytes, '\0');
  std::ifstream file(path, std::ios::binary);
  file.read(start.data(), std::ssize(start));
  start.resize(file.gcount());
  return start;
}

// Empty if an earlier run that `command` may replace.
std::string what_json_is(const fs::path& path, const std::string& command) {
  try {
    const Run run = read_run(path);
    if (run.is_baseline) return "a baseline";
    if (run.published != 0) return "a run in a history";
    if (run.shard && command == "merge") return "a shard";
    return std::ranges::any_of(run.records, &Record::is_foreign) ? "Google Benchmark's JSON" : "";
  } catch (const InputError&) {
    const bool is_cut_short =
        start_of(path, 64).starts_with(fmt::format(R"({{"format":{},"commit")", kFormat));
    return is_cut_short ? "" : "not a run file";
  }
}

// Empty if it may be replaced.
std::string what_is_at(const Output& output, const std::string& command) {
  if (!fs::exists(output.path) || fs::file_size(output.path) == 0) return "";
  if (output.mark.empty()) return what_json_is(output.path, command);
  const bool is_page = output.mark == kPageSignature;
  if (is_page && fs::exists(output.path.parent_path() / kTilesFolder) &&
      output.path.filename() == "index.html")
    return "a dashboard";
  // A summary that has been pasted into someone's notes is not at their start.
  const std::size_t at = start_of(output.path, 512).find(output.mark);
  const bool must_lead = output.mark.starts_with('#');
  if (at == 0 || (at != std::string::npos && !must_lead)) return "";
  return fmt::format("not {} of kernelgate's", output.kind);
}

// A dump replaces the files of an earlier one, which may now be the inputs.
void require_dump_apart_from_inputs(const Arguments& arguments) {
  const fs::path& folder = arguments.dump.empty() ? arguments.model.dump : arguments.dump;
  for (const auto* tensors : {&arguments.selection.tensors, &arguments.model.inputs}) {
    for (const std::string& tensor : *tensors) {
      const fs::path file = tensor.substr(tensor.find('=') + 1);
      if (!is_one_file(folder, fs::absolute(file).parent_path())) continue;
      throw InputError(
          fmt::format("--dump could replace the input {}: name another folder", file.string()));
    }
  }
}

}  // namespace

void require_safe_outputs(const Arguments& arguments, std::vector<fs::path> inputs) {
  std::ranges::copy(arguments.selection.shape_files, std::back_inserter(inputs));
  require_dump_apart_from_inputs(arguments);
  const std::vector<Output> outputs = outputs_of(arguments);
  if (outputs.empty()) return;
  const fs::path baseline =
      baseline_file(baseline_folder(arguments, read_config(arguments.selection.config)));
  for (const Output& output : outputs) {
    const auto refuse = [&](std::string_view what) {
      throw InputError(fmt::format("{} would replace {}, which is {}: name another file",
                                   output.option, output.path.string(), what));
    };
    for (const Output& other : outputs) {
      if (&other < &output && is_one_file(output.path, other.path))
        refuse(fmt::format("also that of {}", other.option));
    }
    if (is_stream(output.path)) continue;
    if (is_one_file(output.path, baseline)) refuse("the baseline");
    for (const fs::path& input : inputs) {
      if (is_one_file(output.path, input)) refuse("an input");
    }
    require_writable(output.path);
    if (const std::string what = what_is_at(output, arguments.command); !what.empty()) refuse(what);
  }
}

bool writes_to_standard_output(const Arguments& arguments) {
  return std::ranges::any_of(outputs_of(arguments), is_standard_output, &Output::path);
}

void write_output(const fs::path& path, std::string_view contents) {
  if (is_standard_output(path)) return fmt::print("{}", contents);
  if (!is_stream(path)) return replace_file(path, contents);
  if (!(std::ofstream(path, std::ios::binary | std::ios::app) << contents).flush())
    throw InputError(path.string() + ": cannot write it");
}

}  // namespace kg
