#include "results/gate/merge.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include <kernelgate/error.h>

namespace kg {
namespace {

template <class T>
void add_new(std::vector<T>& all, const std::vector<T>& more) {
  std::ranges::copy_if(more, std::back_inserter(all),
                       [&](const T& item) { return std::ranges::count(all, item) == 0; });
}

struct Part {
  std::string file;
  Run run;
  Shard shard;
};

// Empty if it belongs with `first`.
std::string mismatch(const Part& part, const Part& first) {
  if (part.run.commit != first.run.commit) {
    return fmt::format("is of commit {:.12}, and {} of {:.12}", part.run.commit, first.file,
                       first.run.commit);
  }
  if (part.run.against != first.run.against)
    return fmt::format("was not paired with the same base as {}", first.file);
  const auto selection = [](const Part& each) {
    return std::tie(each.shard.count, each.shard.all, each.run.seed);
  };
  return selection(part) == selection(first)
             ? ""
             : fmt::format("is of another selection, seed or number of shards than {}", first.file);
}

void add_part(const Run& part, Run& merged) {
  merged.modified |= part.modified;
  merged.date = std::min(merged.date, part.date);
  add_new(merged.versions, part.versions);
  add_new(merged.machine.architectures, part.machine.architectures);
  add_new(merged.machine.testbeds, part.machine.testbeds);
  for (const Ceiling& ceiling : part.machine.ceilings) {
    const auto is_twin = [&](const Ceiling& other) {
      return other.precision == ceiling.precision && other.bytes == ceiling.bytes;
    };
    if (part.machine.cpu == merged.machine.cpu &&
        std::ranges::none_of(merged.machine.ceilings, is_twin))
      merged.machine.ceilings.push_back(ceiling);
  }
  add_new(merged.incomplete, part.incomplete);
  add_new(merged.notes, part.notes);
  add_new(merged.modified_files, part.modified_files);
  std::set<std::string> measured;
  for (const Record& record : merged.base_records) measured.insert(record.id());
  std::ranges::copy_if(part.base_records, std::back_inserter(merged.base_records),
                       [&](const Record& record) { return !measured.contains(record.id()); });
  merged.records.insert(merged.records.end(), part.records.begin(), part.records.end());
}

}  // namespace

Run merge_shards(const std::vector<std::filesystem::path>& files) {
  std::vector<std::string> gaps;
  std::vector<Part> parts;
  for (const auto& file : files) {
    if (!std::filesystem::exists(file)) {
      gaps.push_back(file.string() + " is missing");
      continue;
    }
    Run run = read_run(file);
    const std::optional<Shard> shard = std::exchange(run.shard, std::nullopt);
    if (run.is_baseline || std::ranges::any_of(run.records, &Record::is_foreign))
      throw InputError(file.string() + ": this is not a run file");
    parts.push_back({file.string(), run, shard.value_or(Shard{1, 1, run.expected})});
  }
  if (parts.empty()) return {.incomplete = gaps};

  Run merged = parts.front().run;
  merged.records.clear();
  merged.expected = parts.front().shard.all;
  std::map<Index, std::string> seen;
  std::string twice;
  for (const Part& part : parts) {
    if (const std::string reason = mismatch(part, parts.front()); !reason.empty()) {
      gaps.push_back(fmt::format("{} {}", part.file, reason));
    } else if (const auto [entry, added] = seen.emplace(part.shard.number, part.file); !added) {
      twice = fmt::format("{} and {} are both shard {} of {}", entry->second, part.file,
                          part.shard.number, part.shard.count);
    } else {
      add_part(part.run, merged);
    }
  }
  for (Index number = 1, count = parts.front().shard.count; number <= count; ++number) {
    if (!seen.contains(number))
      gaps.push_back(fmt::format("shard {} of {} is missing", number, count));
  }
  if (gaps.empty() && !twice.empty()) throw InputError(twice);

  std::map<std::string, std::size_t> places;
  for (const std::string& id : merged.expected) places.emplace(id, places.size());
  std::ranges::stable_sort(merged.records, {},
                           [&](const Record& record) { return places[record.id()]; });
  if (gaps.empty() && !std::ranges::equal(merged.records, merged.expected, {}, &Record::id)) {
    throw InputError(
        "these shards do not hold each case once: they were split by different builds");
  }
  add_new(merged.incomplete, gaps);
  return merged;
}

}  // namespace kg
