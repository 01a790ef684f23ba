// From a selection to the cases that it means. All bad input is found here, before anything runs.
#pragma once
#include <memory>
#include <set>

#include "driver/plan/config.h"
#include "driver/plan/selection.h"
#include "results/format/run_file.h"
#include "suite/protocol/protocol.h"

namespace kg {

struct Suite {
  std::filesystem::path path;
  Hello hello;
  std::set<std::filesystem::path> objects;  // What it loads as it starts.
};

// In the id of a case on given tensors, before their digest.
inline constexpr const char* kDataAttribute = ",data=";

// A problem that a variant will run.
struct Member {
  std::string text;
  double operations = 0, memory = 0;
  Work least = {};
  double bytes = 0;  // Of its operands.
  SweepRole role = SweepRole::drift;
};

// Those in the sweep of the variant at that position, from a reply to Verb::edges.
std::vector<Member> sweep_members(const std::vector<ProblemInfo>& problems, std::size_t variant);

struct Case {
  std::size_t suite = 0;
  VariantInfo variant;
  Record record;  // Final already if there are no members.
  std::vector<Member> members;
  double cost = 1e-6;               // For sharding: as if its hardware were here.
  bool is_paired_on_edges = false;  // A sweep whose variant runs no other problem to be timed on.
  std::string gap = {};             // Why its sweep is too thin to count; empty if it is not.

  bool is_pooled() const { return record.problem == kEdges; }
  // Whether it was planned to run, and then its worker could not use the device.
  bool lost_its_device(const Record& result) const {
    return !members.empty() && result.status == Status::unavailable;
  }
};

struct Plan {
  Selection selection;
  Config config;  // With the problems of known failures in canonical form.
  std::vector<Suite> suites;
  std::vector<Case> cases;
  Scope scope;
  std::vector<std::string> notes;
  std::optional<Shard> shard = {};
  std::vector<std::string> gaps_of_whole = {};  // Of a shard's whole selection.
};

// Those of the selection, else those of the config, else `default_suites`.
std::vector<std::filesystem::path> chosen_suites(
    const Selection& selection, const Config& config,
    const std::vector<std::filesystem::path>& default_suites);

// Throws InputError. `default_suites` serve if neither the selection nor the config names any.
Plan make_plan(const Selection& selection, Config config,
               const std::vector<std::filesystem::path>& default_suites);

}  // namespace kg
