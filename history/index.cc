#include "history/index.h"

#include <fmt/format.h>
#include <sqlite3.h>
#include <unistd.h>

#include <cmath>
#include <cstring>
#include <future>
#include <set>
#include <variant>

#include <kernelgate/error.h>
#include <kernelgate/hash.h>

#include "base/file.h"
#include "base/host.h"
#include "base/progress.h"
#include "history/store.h"

namespace kg {
namespace {

namespace fs = std::filesystem;

// In its name, so that another layout is another file.
constexpr const char* kIndexFile = "index-1.sqlite";
constexpr const char* kIndexFolder = ".index";

struct IndexError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

class Database {
 public:
  using Value = std::variant<Index, std::string_view>;

  explicit Database(const std::string& path) {
    sqlite3* handle = nullptr;
    const int status = sqlite3_open(path.c_str(), &handle);
    handle_.reset(handle);
    check(status == SQLITE_OK);
  }

  // Texts are bound as bytes. `row` gets each result's columns as bytes too.
  void run(const char* sql, const std::vector<Value>& values = {},
           const std::function<void(const std::vector<std::string_view>&)>& row = {}) const {
    sqlite3_stmt* prepared = nullptr;
    check(sqlite3_prepare_v2(handle_.get(), sql, -1, &prepared, nullptr) == SQLITE_OK);
    const std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)> statement(prepared,
                                                                               sqlite3_finalize);
    for (int i = 0; i < std::ssize(values); ++i) {
      const auto* bytes = std::get_if<std::string_view>(&values[i]);
      check(SQLITE_OK ==
            (bytes ? sqlite3_bind_blob64(prepared, i + 1, bytes->empty() ? "" : bytes->data(),
                                         bytes->size(), nullptr)
                   : sqlite3_bind_int64(prepared, i + 1, std::get<Index>(values[i]))));
    }
    std::vector<std::string_view> columns(sqlite3_column_count(prepared));
    int status = sqlite3_step(prepared);
    for (; status == SQLITE_ROW; status = sqlite3_step(prepared)) {
      for (int i = 0; i < std::ssize(columns); ++i) {
        const auto* bytes = static_cast<const char*>(sqlite3_column_blob(prepared, i));
        columns[i] = {bytes, static_cast<std::size_t>(sqlite3_column_bytes(prepared, i))};
      }
      row(columns);
    }
    check(status == SQLITE_DONE);
  }

 private:
  void check(bool succeeded) const {
    if (!succeeded) throw IndexError(sqlite3_errmsg(handle_.get()));
  }

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_{nullptr, sqlite3_close};
};

std::string stamp_of(const fs::path& file) {
  return fmt::format("{} {}", fs::file_size(file),
                     fs::last_write_time(file).time_since_epoch().count());
}

std::string_view bytes_of(const std::vector<Sample>& samples) {
  return {reinterpret_cast<const char*>(samples.data()), samples.size() * sizeof(Sample)};
}

class Indexer {
 public:
  Indexer(fs::path store, const std::string& index) : store_(std::move(store)), database_(index) {}

  Digests update() && {
    database_.run("begin");
    database_.run("create table if not exists series(number integer primary key, id, testbed)");
    database_.run(
        "create table if not exists runs(file primary key, stamp, commit_, date, subject, "
        "published, hash, samples)");
    database_.run("select id, testbed from series order by number", {},
                  [&](const auto& row) { digests_.series.emplace_back(row[0], row[1]); });
    const std::size_t known_series = digests_.series.size();
    for (const std::string& file : stored_files(store_)) unread_[file] = stamp_of(store_ / file);
    load_unchanged();
    parse_unread();
    for (std::size_t i = known_series; i < digests_.series.size(); ++i) {
      database_.run("insert into series values(?, ?, ?)",
                    {static_cast<Index>(i), digests_.series[i].first, digests_.series[i].second});
    }
    database_.run("commit");
    std::ranges::sort(digests_.damaged);
    return std::move(digests_);
  }

 private:
  void load_unchanged() {
    std::vector<std::string> outdated;
    database_.run("select * from runs", {}, [&](const auto& row) {
      const auto file = unread_.find(std::string(row[0]));
      if (file == unread_.end() || file->second != row[1] || to_hex(hash(row[7])) != row[6]) {
        outdated.emplace_back(row[0]);
        return;
      }
      unread_.erase(file);
      RunDigest run{std::string(row[0]), std::string(row[2]), std::string(row[3]),
                    std::string(row[4]), std::strtoll(std::string(row[5]).c_str(), nullptr, 10)};
      run.samples.resize(row[7].size() / sizeof(Sample));
      std::ranges::copy(row[7].substr(0, bytes_of(run.samples).size()),
                        reinterpret_cast<char*>(run.samples.data()));
      if (std::ranges::any_of(
              run.samples, [&](const Sample& s) { return s.series >= digests_.series.size(); })) {
        throw IndexError("it lacks a series");
      }
      digests_.runs.push_back(std::move(run));
    });
    for (const std::string& file : outdated)
      database_.run("delete from runs where file = ?", {file});
  }

  void parse_unread() {
    Progress progress("indexing", unread_.size(), true);
    std::mutex mutex;
    const auto work = [&] {
      for (std::unique_lock lock(mutex); !unread_.empty(); progress.advance("")) {
        const auto file = unread_.extract(unread_.begin());
        lock.unlock();
        try {
          const Run run = read_run(store_ / file.key());
          if (run.commit.empty())
            throw InputError((store_ / file.key()).string() + ": it names no commit");
          lock.lock();
          add(run, file.key(), file.mapped());
        } catch (const InputError& error) {
          lock.lock();
          digests_.damaged.emplace_back(error.what());
        }
      }
    };
    std::vector<std::future<void>> threads(std::min(usable_cores(), 8));
    for (auto& thread : threads) thread = std::async(std::launch::async, work);
    for (auto& thread : threads) thread.get();
  }

  void add(const Run& run, const std::string& file, const std::string& stamp) {
    const RunDigest& digest = digests_.runs.emplace_back(digests_.digest(run, file));
    const std::string_view samples = bytes_of(digest.samples);
    database_.run("insert into runs values(?, ?, ?, ?, ?, ?, ?, ?)",
                  {file, stamp, digest.commit, digest.date, digest.subject, digest.published,
                   to_hex(hash(samples)), samples});
  }

  fs::path store_;
  Database database_;
  Digests digests_;
  std::map<std::string, std::string> unread_;  // With their stamps.
};

}  // namespace

double error_figure(const Record& record) {
  double logs = 0;
  int count = 0;
  for (const ErrorStats& figures : record.accuracy.figures) {
    logs += figures.rms > 0 ? std::log(figures.rms) : 0;
    count += figures.rms > 0 ? 1 : 0;
  }
  return record.accuracy.figures.empty() || record.is_failure() ? -1
         : count == 0                                           ? 0
                                                                : std::exp(logs / count);
}

RunDigest Digests::digest(const Run& run, std::string file) {
  while (numbers_.size() < series.size()) {
    if (!numbers_.emplace(series[numbers_.size()], numbers_.size()).second)
      throw IndexError("it has a series twice");
  }
  RunDigest digest{std::move(file), run.commit, run.date, run.subject, run.published};
  digest.samples.reserve(run.records.size());
  for (const Record& record : run.records) {
    const auto [entry, added] =
        numbers_.try_emplace({record.id(), record.timing.testbed}, series.size());
    if (added) series.push_back(entry->first);
    digest.samples.push_back(
        {entry->second,
         static_cast<std::uint32_t>(hash(record.accuracy.inputs, record.accuracy.probes_version)),
         static_cast<float>(
             record.status == Status::ok ? std::min(record.timing.time_ns.value_or(0), 1e30) : 0),
         static_cast<float>(std::min(error_figure(record), 1e30)),
         static_cast<std::uint32_t>(record.status)});
  }
  return digest;
}

Digests read_store(const fs::path& store) {
  stored_files(store);  // Refuses a store that is not there, before anything is made.
  const fs::path folder = store / kIndexFolder;
  if (access((fs::exists(folder) ? folder : store).c_str(), W_OK) != 0)
    return Indexer(store, ":memory:").update();
  const FolderLock lock(folder);
  if (!fs::exists(folder / ".gitignore")) replace_file(folder / ".gitignore", "*\n");
  const fs::path index = folder / kIndexFile;
  try {
    return Indexer(store, index).update();
  } catch (const IndexError&) {
    for (const char* ending : {"", "-journal"}) fs::remove(index.string() + ending);
    return Indexer(store, index).update();
  }
}

}  // namespace kg
