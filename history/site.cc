#include "history/site.h"

#include <fmt/format.h>

#include <set>

#include <kernelgate/error.h>

#include "base/file.h"
#include "base/statistics.h"
#include "history/changes.h"
#include "history/tiles.h"
#include "results/format/record_json.h"

namespace kg {

static void fields(JsonWriter& writer, const Commit& commit) {
  writer.required("id", commit.id);
  writer.required("subject", commit.subject);
  writer.required("date", commit.date);
}

static void fields(JsonWriter& writer, const Rename& rename) {
  writer.required("former", rename.former_id);
  writer.required("commit", Index{rename.commit});
}

static void fields(JsonWriter& writer, const Series& series) {
  const Record& record = series.latest;
  writer.required("id", record.id());
  writer.required("op", record.op);
  writer.required("variant", record.variant);
  writer.required("problem", record.problem);
  writer.required("precision", record.precision);
  writer.required("testbed", record.timing.testbed);
  writer.required("status", record.status);
  writer.required("first", Index{series.points.front().commit});
  writer.required("last", Index{series.points.back().commit});
  if (!series.renames.empty()) writer.required("renames", series.renames);
  writer.optional("reason", record.reason);
  writer.optional("name", record.name);
  writer.optional("workload", record.workload);
  writer.optional("uses", record.uses, Index{1});
  writer.optional("peer", record.peer);
  writer.optional("time", record.timing.time_ns);
  writer.optional("snr", record.accuracy.snr_db);
  writer.optional("z", record.worst_z());
  writer.optional("operations", record.timing.operations);
  writer.optional("bytes", record.timing.bytes);
  writer.optional("roofline", record.timing.roofline_ns);
}

static void fields(JsonWriter& writer, const Change& change) {
  writer.required("series", change.series);
  writer.required("metric", change.metric);
  writer.required("previous", change.previous);
  writer.required("commit", change.commit);
  writer.required("before", rounded(change.before, 4));
  writer.required("after", rounded(change.after, 4));
}

static void fields(JsonWriter& writer, const Outage& outage) {
  writer.required("series", outage.series);
  writer.required("commit", outage.commit);
  writer.optional("previous", outage.previous);
  writer.optional("fixed", outage.fixed);
}

static void fields(JsonWriter& writer, const Finding& finding) {
  writer.required("id", finding.id);
  writer.required("outcome", finding.outcome);
  writer.required("label", finding.label);
  writer.required("detail", finding.detail);
}

static void fields(JsonWriter& writer, const Findings& findings) {
  writer.required("outcome", findings.outcome);
  writer.required("headline", findings.headline);
  writer.required("notes", findings.notes);
  writer.required("cases", findings.cases);
}

namespace {

namespace fs = std::filesystem;

struct Bench {
  std::string id, description;
  std::vector<Ceiling> ceilings;
};

void fields(JsonWriter& writer, const Bench& bench) {
  writer.required("id", bench.id);
  writer.required("description", bench.description);
  writer.required("ceilings", bench.ceilings);
}

struct Contents {
  const History& history;
  std::string address;
  std::optional<Findings> findings = {};
  bool is_report = false;
  std::vector<std::vector<std::string>> tiles = {};
};

void fields(JsonWriter& writer, const Contents& contents) {
  const History& history = contents.history;
  Changes found = find_changes(history);
  for (double& noise : found.noise) noise = rounded(noise, 2);
  std::vector<Bench> testbeds;
  testbeds.reserve(history.testbeds.size());
  for (const auto& [id, description] : history.testbeds) {
    testbeds.push_back(
        {id, description,
         history.ceilings.contains(id) ? history.ceilings.at(id) : std::vector<Ceiling>()});
  }
  writer.required("address", contents.address);
  writer.required("isReport", contents.is_report);
  writer.required("findings", contents.findings);
  writer.required("damaged", history.damaged);
  writer.required("testbeds", testbeds);
  writer.required("commits", history.commits);
  writer.required("series", history.series);
  writer.required("noise", found.noise);
  writer.required("changes", found.changes);
  writer.required("failures", found.failures);
  writer.required("tileSeries", kTileSeries);
  writer.required("tileCommits", kTileCommits);
  writer.required("tiles", contents.tiles);
}

void cut_tiles(Contents& contents, const std::function<void(const Tile&)>& use) {
  for (Index row = 0; row * kTileSeries < std::ssize(contents.history.series); ++row) {
    std::vector<std::string>& names = contents.tiles.emplace_back();
    for (Index column = 0; column * kTileCommits < std::ssize(contents.history.commits); ++column) {
      const Tile tile(contents.history, row, column);
      if (!names.emplace_back(tile.name()).empty()) use(tile);
    }
  }
}

std::string page_with(const Contents& contents, const std::string& tile_scripts) {
  std::string page = page_with_data(kDashboardPage, to_json(contents));
  return page.insert(page.rfind("start();"), tile_scripts);
}

}  // namespace

void write_site(const History& history, const std::string& address, const fs::path& folder) {
  if (!address.empty() && !address.starts_with("https://") && !address.starts_with("http://")) {
    throw InputError("--commit-url must start with https:// or http://");
  }
  const fs::path index = folder / "index.html";
  const FolderLock lock(folder);
  if (fs::exists(index) && !read_text(index, 1U << 30U).contains(kPageSignature)) {
    throw InputError(index.string() + " is not a kernelgate dashboard, and would be replaced");
  }
  const fs::path tiles = folder / kTilesFolder;
  fs::create_directory(tiles);
  std::set<fs::path> unused{fs::directory_iterator(tiles), {}};
  Contents contents{history, address};
  cut_tiles(contents, [&](const Tile& tile) {
    const fs::path file = tiles / (tile.name() + ".js");
    if (unused.erase(file) == 0) replace_file(file, tile.script());
  });
  replace_file(index, page_with(contents, ""));
  for (const fs::path& file : unused) fs::remove(file);
}

std::string report_page(const Run& run, const std::optional<Findings>& findings, const Git& git) {
  const History history = history_of(run, git);
  Contents contents{history, commit_address(git), findings, true};
  std::string scripts;
  cut_tiles(contents, [&](const Tile& tile) { scripts += tile.script(); });
  return page_with(contents, scripts);
}

}  // namespace kg
