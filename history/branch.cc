#include "history/branch.h"

#include <fmt/format.h>

#include <map>
#include <random>
#include <regex>
#include <thread>
#include <utility>

#include <kernelgate/error.h>

#include "base/file.h"
#include "history/store.h"

namespace kg {
namespace {

namespace fs = std::filesystem;

constexpr int kAttempts = 12;

bool is_published_name(const std::string& path) {
  static const std::regex kName(fmt::format("{}/[0-9a-f]{{2}}/[0-9a-f]{{30}}\\.json", kRunsFolder));
  return path.size() < 100 && std::regex_match(path, kName);
}

class Synchronisation {
 public:
  Synchronisation(const fs::path& store, const Git& git, std::string remote,
                  const std::string& branch)
      : store_(fs::absolute(store)),
        git_(git({"rev-parse", "--show-toplevel"})),
        remote_(std::move(remote)),
        ref_("refs/heads/" + branch),
        lock_(git_.private_folder() / "publish"),
        index_{"GIT_INDEX_FILE=" + (git_.private_folder() / "publish/index").string()} {
    if (!git_.attempt({"check-ref-format", ref_}))
      throw InputError(fmt::format("'{}' cannot name a branch", branch));
    fs::remove(git_.private_folder() /
               "publish/index.lock");  // Only a killed publisher leaves one.
  }

  // Empty if the branch does not exist yet.
  std::string fetch() const {
    if (git_({"ls-remote", "--", remote_, ref_}).empty()) return "";
    git_({"fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--", remote_,
          fmt::format("+{}:{}", ref_, kFetched)});
    return git_.commit(kFetched);
  }

  // Throws InputError if the push is refused.
  void exchange(const std::string& tip) const {
    git_({"read-tree", tip.empty() ? "--empty" : tip}, {}, index_);
    const auto sizes = tip.empty() ? std::map<std::string, std::uintmax_t>() : runs_in(tip);
    std::string absent;
    for (const auto& [path, size] : sizes) {
      std::error_code missing;
      if (fs::file_size(store_ / path, missing) != size) absent += path + '\n';
    }
    git_({"checkout-index", "--force", "--stdin", "--prefix=" + (store_ / "").string()}, absent,
         index_);

    std::vector<std::string> fresh = stored_files(store_);
    std::erase_if(fresh, [&](const std::string& path) {
      return sizes.contains(path) || !is_published_name(path);
    });
    if (fresh.empty()) return;
    std::string paths;
    for (const std::string& path : fresh) paths += (store_ / path).string() + '\n';
    const auto blobs =
        lines_of(git_({"hash-object", "-w", "--no-filters", "--stdin-paths"}, paths));
    std::string entries;
    for (std::size_t i = 0; i < fresh.size(); ++i)
      entries += fmt::format("100644 {}\t{}\n", blobs.at(i), fresh[i]);
    git_({"update-index", "--add", "--index-info"}, entries, index_);
    Git::Words commit{"commit-tree", git_({"write-tree"}, {}, index_), "-m",
                      fmt::format("Add {} run(s)", fresh.size())};
    if (!tip.empty()) commit.insert(commit.end(), {"-p", tip});
    // A CI runner has no identity of its own.
    const Git::Words identity{"GIT_AUTHOR_NAME=kernelgate",
                              "GIT_AUTHOR_EMAIL=", "GIT_COMMITTER_NAME=kernelgate",
                              "GIT_COMMITTER_EMAIL="};
    git_(
        {"push", "--quiet", "--", remote_, fmt::format("{}:{}", git_(commit, {}, identity), ref_)});
  }

 private:
  static constexpr const char* kFetched = "refs/kernelgate/history";

  std::map<std::string, std::uintmax_t> runs_in(const std::string& tip) const {
    std::map<std::string, std::uintmax_t> sizes;
    for (const std::string& line : lines_of(git_({"ls-tree", "-r", "--long", tip}))) {
      const std::size_t tab = line.find('\t');
      const std::string path = line.substr(tab + 1);
      if (line.starts_with("100644") && is_published_name(path))
        sizes[path] = std::stoull(line.substr(line.rfind(' ', tab)));
    }
    if (sizes.empty())
      throw InputError(
          fmt::format("{} holds something other than a history: name a new branch", ref_));
    return sizes;
  }

  fs::path store_;
  Git git_;
  std::string remote_, ref_;
  FolderLock lock_;
  Git::Words index_;
};

}  // namespace

void synchronise(const fs::path& store, const Git& git, const std::string& remote,
                 const std::string& branch) {
  fs::create_directories(store);
  const Synchronisation sync(store, git, remote, branch);
  std::string tip = sync.fetch();
  for (int attempt = 1;; ++attempt) {
    try {
      return sync.exchange(tip);
    } catch (const InputError&) {
      std::this_thread::sleep_for(
          std::chrono::milliseconds(attempt * (50 + std::random_device()() % 200)));
      // Only a branch that has moved is a reason to try again.
      const std::string before = std::exchange(tip, sync.fetch());
      if (tip == before || attempt == kAttempts) throw;
    }
  }
}

}  // namespace kg
