// From a selection to the cases that it means. All bad input is found here, before anything runs.
#pragma once
#include <memory>

#include "driver/config.h"
#include "driver/protocol.h"
#include "driver/selection.h"
#include "results/run_file.h"

namespace kg {

struct Suite {
  std::filesystem::path path;
  Hello hello;
};

// In the id of a case on given tensors, before their digest.
inline constexpr const char* kDataAttribute = ",data=";

// A problem that a variant will run.
struct Member {
  std::string text;
  double operations = 0, memory = 0;
  Work least = {};
};

struct Case {
  std::size_t suite = 0;
  VariantInfo variant;
  Record record;  // Final already if there are no members.
  std::vector<Member> members;
  double cost = 1e-6;  // For sharding: as if its hardware were here.

  bool is_pooled() const { return record.problem == kEdges; }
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

std::vector<std::filesystem::path> suite_paths(const Plan& plan);

// Throws InputError. `default_suites` serve if neither the selection nor the config names any.
Plan make_plan(const Selection& selection, Config config,
               const std::vector<std::filesystem::path>& default_suites);

}  // namespace kg
