#include "driver/gate/base_records.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "driver/run/execute.h"
#include "results/format/baseline.h"

namespace kg {
namespace {

// By "op/variant", the targets that its lines name.
using Targets = std::map<std::string, std::set<std::string>>;

Targets accepted_variants(const Run& baseline) {
  Targets targets;
  for (const Record& line : baseline.records) targets[line.variant_id()].insert(line.target);
  return targets;
}

Targets accepted_at(const Base& base) {
  if (!base.build.config) return {};
  try {
    return accepted_variants(read_baseline(base.build.config->baseline));
  } catch (const InputError&) {
    return {};  // The head may be the commit that mends it.
  }
}

class BaseRecorder {
 public:
  BaseRecorder(const Plan& head, const Base& base, const Run& baseline, Run& run)
      : head_(head), base_(base), run_(run), accepted_(accepted_variants(baseline)) {
    for (const Record& line : baseline.records) lines_[{line.id(), line.architecture}] = &line;
    for (Record& record : run.records) records_[record.id()] = &record;
    if (head.shard) in_any_shard_ = {head.shard->all.begin(), head.shard->all.end()};
    for (const auto& [successor, names] : base.formers) {
      for (const std::string& name : names)
        replaced_.insert(successor.substr(0, successor.find('/') + 1) + name);
    }
  }

  void record() {
    for (const Case& test_case : base_.plan.cases) {
      if (!test_case.record.peer && !test_case.members.empty()) consider(test_case);
    }
    for (Record& record : check_into_records(base_.plan, to_check_, true)) {
      if (record.accuracy.cases == 0) continue;
      if (const RetiredVariant* retired = retirement_of(record))
        record.variant = retired->successor;
      run_.base_records.push_back(std::move(record));
    }
    if (meant_.empty()) return;
    run_.notes.push_back(fmt::format("cases that only the base runs, as was accepted: of {}",
                                     fmt::join(meant_, ", ")));
  }

 private:
  const Record* line_for(const std::string& id, const Record& own) const {
    const auto line = lines_.find({id, own.architecture});
    return line == lines_.end() ? nullptr : line->second;
  }

  Record* heads(const std::string& id) const {
    const auto record = records_.find(id);
    return record == records_.end() ? nullptr : record->second;
  }

  // Null while the head still has the variant.
  const RetiredVariant* retirement_of(const Record& own) const {
    return heads(own.id()) != nullptr ? nullptr
                                      : find_retired(head_.config.retired, own.op, own.variant);
  }

  void consider(const Case& test_case) {
    const Record& own = test_case.record;
    Record* now = heads(own.id());
    if (now == nullptr && in_any_shard_.contains(own.id())) return;
    if (now != nullptr && now->needs && own.needs && now->needs->exceeds(*own.needs))
      now->base_needs = own.needs;
    if (const Record* line = line_for(own.id(), own)) {
      if (now == nullptr) run_.base_records.push_back(*line);
    } else if (const RetiredVariant* retired = retirement_of(own)) {
      const std::string id = fmt::format("{}/{}/{}", own.op, retired->successor, own.problem);
      if (heads(id) != nullptr && line_for(id, own) == nullptr) to_check_.push_back(test_case);
    } else if ((now != nullptr && now->ran()) || !is_loss_accepted(own, now)) {
      to_check_.push_back(test_case);
    } else if (!replaced_.contains(own.variant_id())) {
      meant_.insert(own.variant_id());
    }
  }

  // For a case with no line, which the head does not run. `accept` removes such lines, so having
  // none shows that only if the variant had some.
  bool is_loss_accepted(const Record& own, const Record* now) {
    const auto accepted = accepted_.find(own.variant_id());
    if (now != nullptr && now->status == Status::unavailable)
      return accepted != accepted_.end() && accepted->second.contains(now->target);
    if (accepted != accepted_.end()) return now != nullptr;
    if (accepted_.empty()) return false;
    if (!accepted_at_base_) accepted_at_base_ = accepted_at(base_);
    return accepted_at_base_->empty() || accepted_at_base_->contains(own.variant_id());
  }

  const Plan& head_;
  const Base& base_;
  Run& run_;
  Targets accepted_;
  std::optional<Targets> accepted_at_base_;
  std::map<std::pair<std::string, std::string>, const Record*> lines_;  // By id and architecture.
  std::map<std::string, Record*> records_;
  std::set<std::string> in_any_shard_, replaced_, meant_;
  std::vector<Case> to_check_;
};

}  // namespace

void add_base_records(const Plan& head, const Base& base, const Run& baseline, Run& run) {
  BaseRecorder(head, base, baseline, run).record();
}

}  // namespace kg
