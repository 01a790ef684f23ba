#include "driver/listing.h"

#include <fmt/format.h>

#include "results/table.h"

namespace kg {

static void fields(JsonWriter& writer, const Case& one) {
  const Record& record = one.record;
  writer.required("id", record.id());
  writer.required("op", record.op);
  writer.required("variant", record.variant);
  writer.required("problem", record.problem);
  writer.required("precision", record.precision);
  writer.required("target", record.target);
  writer.required("peer", record.peer);
  writer.required("name", record.name);
  writer.required("uses", record.uses);
  writer.required("problems", std::ssize(one.members));
  writer.required("status", record.ran() ? std::string_view("ready") : name_of(record.status));
  writer.required("reason", record.reason);
}

static void fields(JsonWriter& writer, const Plan& plan) {
  writer.required("notes", plan.notes);
  writer.required("cases", plan.cases);
}

std::string listing_text(const Plan& plan) {
  Table table({"case", "status", "note"});
  for (const Case& one : plan.cases) {
    const Record& record = one.record;
    if (!record.ran()) {
      table.add({record.id(), std::string(name_of(record.status)), record.reason});
    } else {
      table.add({record.id(), "ready",
                 one.is_pooled() ? fmt::format("{} problems", one.members.size()) : record.name});
    }
  }
  std::string text = plan.cases.empty() ? "" : table.text();
  for (const std::string& note : plan.notes) text += fmt::format("note: {}\n", printable(note));
  return text;
}

std::string listing_json(const Plan& plan) { return to_json(plan, true); }

}  // namespace kg
