#include "history/commits.h"

#include <algorithm>
#include <regex>
#include <set>

#include <kernelgate/descriptor.h>

namespace kg {
namespace {

bool is_hash(const std::string& text) {
  return text.size() >= 7 && text.size() <= 64 &&
         text.find_first_not_of("0123456789abcdefABCDEF") == std::string::npos;
}

// Returns the full ids of those that the repository has, a line each.
std::string expand_ids(std::vector<RunDigest>& runs, const Git& git) {
  std::string query;
  for (const RunDigest& run : runs) query += is_hash(run.commit) ? run.commit + "^{commit}\n" : "";
  const auto answers =
      lines_of(git.attempt({"cat-file", "--batch-check=%(objectname)"}, query).value_or(""));
  std::string known;
  auto answer = answers.begin();
  for (RunDigest& run : runs) {
    if (!is_hash(run.commit) || answer == answers.end()) continue;
    if (is_hash(*answer)) known += (run.commit = *answer) + '\n';
    ++answer;
  }
  return known;
}

}  // namespace

std::vector<Commit> ordered_commits(std::vector<RunDigest>& runs, const Git& git) {
  const std::string known = expand_ids(runs, git);
  const std::string log = known.empty()
                              ? ""
                              : git.attempt({"rev-list", "--stdin", "--topo-order", "--reverse",
                                             "--no-commit-header", "--format=%H %cI %s"},
                                            known)
                                    .value_or("");
  std::map<std::string_view, std::string_view> lines;
  for (const std::string_view line : split(log, '\n'))
    lines.emplace(line.substr(0, line.find(' ')), line);

  // A line's place in the log is its rank.
  std::vector<std::pair<std::ptrdiff_t, Commit>> ranked;
  std::set<std::string> seen;
  std::ptrdiff_t latest = -1;
  for (const RunDigest& run : runs) {
    if (!seen.insert(run.commit).second) continue;
    const auto line = lines.find(run.commit);
    if (line == lines.end()) {
      ranked.push_back({latest + 1, {run.commit, run.subject, run.date}});
      continue;
    }
    const std::string_view rest = line->second.substr(run.commit.size() + 1);
    const std::size_t space = rest.find(' ');
    ranked.push_back(
        {line->second.data() - log.data() + 1,
         {run.commit, std::string(rest.substr(space + 1)), std::string(rest.substr(0, space))}});
    latest = std::max(latest, ranked.back().first);
  }
  std::ranges::stable_sort(ranked, {}, [](const auto& entry) { return entry.first; });
  std::vector<Commit> commits;
  commits.reserve(ranked.size());
  for (auto& entry : ranked) commits.push_back(std::move(entry.second));
  return commits;
}

std::string commit_address(const Git& git) {
  // Any user name or token before the host is left out.
  const std::regex remote(
      R"((?:https://(?:[^/]*@)?([\w.:-]+)/|(?:ssh://)?\w+@([\w.-]+)(?::\d+/|[:/]))([\w./-]+?)(?:\.git)?/?)");
  const std::string url = git.attempt({"remote", "get-url", "origin"}).value_or("");
  std::smatch parts;
  if (url.size() > 1000 || !std::regex_match(url, parts, remote)) return "";
  return "https://" + parts.str(1) + parts.str(2) + "/" + parts.str(3) + "/commit/";
}

}  // namespace kg
