#include "cli/command.h"
#include "cli/output.h"
#include "results/format/baseline.h"

namespace kg {
namespace {

class DiffCommand final : public Command {
 public:
  void add_options(const Options& options, Arguments& arguments) override {
    options
        .value("base", base_,
               "A run file, a baseline's folder or Google Benchmark JSON; alone, the head")
        .required();
    options.value("head", head_, "The same. With one file, the base is the config's baseline");
    add_config_option(options, arguments.selection);
    add_report_options(options, arguments);
    add_diff_options(options, arguments);
  }

  void finish_parsing(Arguments& /*arguments*/) override {
    if (head_.empty()) std::swap(base_, head_);
  }

  std::vector<std::filesystem::path> input_files() const override { return {base_, head_}; }

  Outcome run(const Arguments& arguments) override {
    const Config config = read_config(arguments.selection.config);
    const auto read = [](const std::filesystem::path& path) {
      return read_run(std::filesystem::is_directory(path) ? baseline_file(path) : path);
    };
    // As in `gate`, the project may have no baseline yet.
    const bool is_the_projects =
        base_.empty() || std::filesystem::absolute(base_ / "").lexically_normal() ==
                             std::filesystem::absolute(config.baseline / "").lexically_normal();
    const Run base = is_the_projects ? read_baseline(config.baseline) : read(base_);
    return report_diff(arguments, config, base, read(head_)).outcome;
  }

 private:
  std::filesystem::path base_, head_;
};

const CommandRegistration<DiffCommand> kDiffCommand(
    "diff", "Diff two run files, baselines or Google Benchmark JSON files");

}  // namespace
}  // namespace kg
