#include "driver/plan/config.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
// toml++ asserts, or with NDEBUG assumes, things that a typo such as `[!` makes false. It reports
// the typo well without them.
#undef NDEBUG
#define TOML_ASSERT(expression) static_assert(true)
#include <toml++/toml.h>

#include <algorithm>

#include <kernelgate/descriptor.h>
#include <kernelgate/error.h>

#include "base/file.h"
#include "base/nearest.h"
#include "results/gate/scope.h"

namespace kg {
namespace {

constexpr std::uintmax_t kLargestFile = 4U << 20U;

std::string origin_of(const toml::source_region& source) {
  return fmt::format("{}:{}", source.path ? *source.path : "", std::max<int>(source.begin.line, 1));
}

[[noreturn]] void refuse(const toml::source_region& source, std::string_view cause) {
  throw InputError(fmt::format("{}: {}", origin_of(source), cause));
}

const toml::table& table_of(const toml::node& node, std::string_view heading) {
  if (!node.is_table()) refuse(node.source(), fmt::format("write each entry under {}", heading));
  return *node.as_table();
}

// Keys are read in any letter case.
void lower_keys(toml::node& node) {
  if (toml::array* list = node.as_array()) std::ranges::for_each(*list, lower_keys);
  toml::table* table = node.as_table();
  if (table == nullptr) return;
  std::vector<toml::key> others;
  for (auto&& [key, value] : *table) {
    lower_keys(value);
    if (key.str() != lower_case(key.str())) others.push_back(key);
  }
  for (const toml::key& key : others) {
    const toml::key lower(lower_case(key.str()), key.source());
    if (table->contains(lower))
      refuse(key.source(), fmt::format("'{}' is given twice", lower.str()));
    table->insert(lower, std::move(table->at(key)));
    table->erase(key);
  }
}

class Section {
 public:
  Section(const toml::table& table, const std::vector<std::string_view>& keys) : table_(table) {
    for (const auto& [key, value] : table) {
      if (std::ranges::find(keys, key.str()) != keys.end()) continue;
      refuse(key.source(), fmt::format("unknown key '{}'; did you mean '{}'? The keys here are {}",
                                       key.str(), nearest(key.str(), keys), fmt::join(keys, ", ")));
    }
  }

  std::string text(std::string_view key) const {
    const toml::node* node = table_.get(key);
    if (node == nullptr) refuse(table_.source(), fmt::format("'{}' is missing", key));
    return text_of(*node, key);
  }

  std::vector<std::string> texts(std::string_view key) const {
    std::vector<std::string> all;
    for (const toml::node& item : list(key)) all.push_back(text_of(item, key));
    return all;
  }

  const toml::array& list(std::string_view key) const {
    static const toml::array kNone;
    const toml::node* node = table_.get(key);
    if (node != nullptr && !node->is_array())
      refuse(node->source(), fmt::format("'{}' must be a list", key));
    return node != nullptr ? *node->as_array() : kNone;
  }

  // Given in percent, and returned as a ratio.
  std::optional<double> growth(std::string_view key) const {
    const toml::node* node = table_.get(key);
    if (node == nullptr) return std::nullopt;
    const double percent = node->is_number() ? node->value_or(0.0) : 0;
    if (percent >= 0.5 && percent <= 1e4) return 1 + percent / 100;
    refuse(node->source(), fmt::format("'{}' is a percentage from 0.5 to 10000", key));
  }

  static std::string text_of(const toml::node& node, std::string_view key) {
    std::string text = node.value_or(std::string());
    if (text.empty()) refuse(node.source(), fmt::format("'{}' needs text in quotes", key));
    return text;
  }

 private:
  const toml::table& table_;
};

KnownFailure read_known_failure(const toml::node& node) {
  const toml::table& table = table_of(node, "[[known_failure]]");
  const Section section(table,
                        {"op", "variant", "problems", "pattern", "kinds", "probes", "reason"});
  KnownFailure known{.op = lower_case(section.text("op")),
                     .variant = section.text("variant"),
                     .problems = section.texts("problems"),
                     .pattern = {},
                     .kinds = {},
                     .probes = section.texts("probes"),
                     .reason = section.text("reason"),
                     .origin = origin_of(node.source())};
  if (known.problems.empty() != table.contains("pattern"))
    refuse(node.source(), "give either 'problems' or 'pattern'");
  if (known.problems.empty())
    known.pattern = parse_pattern(section.text("pattern"), origin_of(table.at("pattern").source()));
  for (const toml::node& name : section.list("kinds")) {
    const auto kind = from_name<FailureKind>(lower_case(name.value_or(std::string())));
    if (!kind)
      refuse(name.source(),
             fmt::format("the kinds of failure are {}", fmt::join(names_of(FailureKind{}), ", ")));
    known.kinds.push_back(*kind);
  }
  if (known.kinds.empty()) refuse(node.source(), "'kinds' must name at least one kind of failure");
  return known;
}

Threshold read_threshold(const toml::node& node) {
  const Section section(table_of(node, "[[threshold]]"), {"id", "slowdown", "error_growth"});
  Threshold threshold{parse_pattern(section.text("id"), origin_of(node.source())),
                      section.growth("slowdown"), section.growth("error_growth")};
  if (!threshold.slowdown && !threshold.error_growth)
    refuse(node.source(), "give 'slowdown', 'error_growth' or both");
  return threshold;
}

RetiredVariant read_retired(const toml::node& node) {
  const toml::table& table = table_of(node, "[[retired]]");
  const Section section(table, {"op", "variant", "successor"});
  return {lower_case(section.text("op")), section.text("variant"),
          table.contains("successor") ? section.text("successor") : ""};
}

void read_workloads(const toml::node& node, Config& config) {
  for (const auto& [name, ops] : table_of(node, "[workload.NAME]")) {
    const std::string workload(name.str());
    if (!is_variant_name(workload) || workload == kEdges) {
      refuse(name.source(),
             "a workload's name is made of letters, digits and '_', and is not 'edges'");
    }
    if (table_of(ops, "[workload.NAME]").empty()) refuse(ops.source(), "this workload has no op");
    for (const auto& [op, shapes] : *ops.as_table()) {
      WorkloadPart part{workload, std::string(op.str()), {}, {}, origin_of(op.source())};
      if (const toml::array* list = shapes.as_array()) {
        for (const toml::node& shape : *list)
          part.shapes.push_back({Section::text_of(shape, op), 0, origin_of(shape.source())});
      } else {
        part.file = config.file.parent_path() / Section::text_of(shapes, op);
      }
      config.workload_parts.push_back(std::move(part));
    }
  }
}

std::filesystem::path nearest_config() {
  for (auto folder = std::filesystem::current_path();; folder = folder.parent_path()) {
    const auto path = folder / kConfigName;
    if (std::filesystem::exists(path)) return std::filesystem::proximate(path);
    if (folder == folder.root_path()) return {};
  }
}

toml::table parse(const std::filesystem::path& path) {
  try {
    const std::string text = read_text(path, kLargestFile);
    // Its behaviour is undefined on a letter such as é outside quotes, so it finds any as '?'
    // first.
    std::string plain = text;
    std::ranges::replace_if(plain, [](unsigned char byte) { return byte >= 0x80; }, '?');
    static_cast<void>(toml::parse(plain, path.string()));
    return toml::parse(text, path.string());
  } catch (const toml::parse_error& error) {
    refuse(error.source(), error.description());
  }
}

}  // namespace

Config read_config(std::filesystem::path path) {
  if (path.empty()) path = nearest_config();
  Config config{.file = path};
  if (path.empty()) return config;

  toml::table table = parse(path);
  lower_keys(table);
  const Section section(table,
                        {"suites", "build", "baseline", "required_targets", "workloads", "workload",
                         "threshold", "known_failure", "retired", "shared_libraries"});
  const auto folder = path.parent_path();
  for (const std::string& suite : section.texts("suites")) config.suites.push_back(folder / suite);
  if (table.contains("baseline")) config.baseline = section.text("baseline");
  config.baseline = folder / config.baseline;
  config.required_targets = section.texts("required_targets");
  if (table.contains("build")) config.build = section.text("build");
  if (table.contains("workloads")) config.workloads = section.texts("workloads");
  for (std::string& workload : config.workloads) workload = lower_case(workload);
  if (table.contains("workload")) read_workloads(table.at("workload"), config);
  for (const toml::node& entry : section.list("threshold"))
    config.thresholds.push_back(read_threshold(entry));
  for (const toml::node& entry : section.list("known_failure")) {
    config.known_failures.push_back(read_known_failure(entry));
  }
  for (const toml::node& entry : section.list("retired"))
    config.retired.push_back(read_retired(entry));
  config.shared_libraries = section.texts("shared_libraries");
  return config;
}

}  // namespace kg
