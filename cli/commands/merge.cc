#include "results/gate/merge.h"

#include "cli/command.h"
#include "cli/output.h"
#include "results/report/report.h"

namespace kg {
namespace {

class MergeCommand final : public Command {
 public:
  void add_options(const Options& options, Arguments& arguments) override {
    options.value("files", files_, "Run files").required();
    add_run_file_option(options, arguments).required();
    add_report_options(options, arguments);
  }

  std::vector<std::filesystem::path> input_files() const override { return files_; }

  Outcome run(const Arguments& arguments) override {
    const Run run = merge_shards(files_);
    const Diff alone = against_nothing(run);
    write_outputs(arguments, run, alone);
    print(arguments, arguments.json ? run_text(run) : run_verdict(run));
    return alone.outcome;
  }

 private:
  std::vector<std::filesystem::path> files_;
};

const CommandRegistration<MergeCommand> kMergeCommand("merge", "Join the shards of a run");

}  // namespace
}  // namespace kg
