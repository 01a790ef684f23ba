#include "driver/plan/listing.h"

#include <fmt/format.h>

#include "base/table.h"

namespace kg {

static void fields(JsonWriter& writer, const Case& test_case) {
  const Record& record = test_case.record;
  writer.required("id", record.id());
  writer.required("op", record.op);
  writer.required("variant", record.variant);
  writer.required("problem", record.problem);
  writer.required("precision", record.precision);
  writer.required("target", record.target);
  writer.required("peer", record.peer);
  writer.required("name", record.name);
  writer.required("uses", record.uses);
  writer.required("problems", std::ssize(test_case.members));
  writer.optional("designed_problems", record.accuracy.designed_cases);
  writer.required("status", record.ran() ? std::string_view("ready") : name_of(record.status));
  writer.required("reason", record.reason);
}

static void fields(JsonWriter& writer, const Plan& plan) {
  writer.required("notes", plan.notes);
  writer.required("cases", plan.cases);
}

std::string listing_text(const Plan& plan) {
  Table table({"case", "status", "note"});
  for (const Case& test_case : plan.cases) {
    const Record& record = test_case.record;
    if (!record.ran()) {
      table.add({record.id(), std::string(name_of(record.status)), record.reason});
    } else {
      table.add({record.id(), "ready",
                 test_case.is_pooled() ? sweep_size_text(std::ssize(test_case.members),
                                                         record.accuracy.designed_cases)
                                       : record.name});
    }
  }
  std::string text = plan.cases.empty() ? "" : table.text();
  for (const std::string& note : plan.notes) text += fmt::format("note: {}\n", printable(note));
  return text;
}

std::string listing_json(const Plan& plan) { return to_json(plan, true); }

}  // namespace kg
