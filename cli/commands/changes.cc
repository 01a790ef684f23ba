#include "history/changes.h"

#include "cli/command.h"
#include "cli/history_options.h"
#include "cli/output.h"

namespace kg {
namespace {

class ChangesCommand final : public Command {
 public:
  void add_options(const Options& options, Arguments& /*arguments*/) override {
    history_.add_to(options);
  }

  Outcome run(const Arguments& arguments) override {
    const History history = history_.read();
    const Changes found = find_changes(history);
    print(arguments, arguments.json ? changes_json(history, found) : changes_text(history, found));
    return history.commits.empty() ? Outcome::incomplete : Outcome::pass;
  }

 private:
  HistoryOptions history_;
};

const CommandRegistration<ChangesCommand> kChangesCommand("changes", "Find the steps in a history");

}  // namespace
}  // namespace kg
