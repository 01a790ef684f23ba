#include <fmt/format.h>

#include "base/json.h"
#include "cli/command.h"
#include "cli/history_options.h"
#include "cli/output.h"
#include "history/branch.h"
#include "history/store.h"

namespace kg {

static void fields(JsonWriter& writer, const Published& counts) {
  writer.required("added", counts.added);
  writer.required("present", counts.present);
}

namespace {

class PublishCommand final : public Command {
 public:
  void add_options(const Options& options, Arguments& /*arguments*/) override {
    options.value("files", files_, "Run files").required();
    history_.add_to(options);
    options.value("--commit", commit_, "The commit that the files are of");
    const Option branch =
        options.value("--branch", branch_, "Keep the store in step with this branch of the remote");
    options.value("--remote", remote_, "Default: origin").needs(branch);
  }

  Outcome run(const Arguments& arguments) override {
    const Git git(history_.repository);
    Published counts;
    std::vector<Run> runs = read_for_publishing(files_, commit_, git);
    const auto exchange = [&] {
      if (!branch_.empty()) synchronise(history_.store, git, remote_, branch_);
    };
    exchange();  // First, so that a run which the branch has is known to be present.
    for (Run& run : runs) {
      if (publish(std::move(run), history_.store)) {
        ++counts.added;
      } else {
        ++counts.present;
      }
    }
    exchange();
    print(arguments, arguments.json
                         ? to_json(counts)
                         : fmt::format("{}: {} added, {} there already\n", history_.store.string(),
                                       counts.added, counts.present));
    return Outcome::pass;
  }

 private:
  std::vector<std::filesystem::path> files_;
  HistoryOptions history_;
  std::string commit_, branch_, remote_ = "origin";
};

const CommandRegistration<PublishCommand> kPublishCommand(
    "publish", "Add run files or Google Benchmark JSON to a history");

}  // namespace
}  // namespace kg
