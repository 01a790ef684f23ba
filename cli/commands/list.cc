#include <fmt/format.h>

#include "base/table.h"
#include "cli/command.h"
#include "cli/output.h"
#include "driver/plan/completeness.h"
#include "driver/plan/listing.h"

namespace kg {
namespace {

class ListCommand final : public Command {
 public:
  void add_options(const Options& options, Arguments& arguments) override {
    add_plan_options(options, arguments);
    add_shard_option(options, arguments.selection);
  }

  Outcome run(const Arguments& arguments) override {
    const Plan plan = plan_of(arguments.selection);
    print(arguments, arguments.json ? listing_json(plan) : listing_text(plan));
    if (!plan.cases.empty() || gaps_in(plan).empty()) return Outcome::pass;
    fmt::print(stderr, "kernelgate: {}\n", printable(gaps_in(plan).front()));
    return Outcome::incomplete;
  }
};

const CommandRegistration<ListCommand> kListCommand("list",
                                                    "List cases, and why any cannot run here");

}  // namespace
}  // namespace kg
