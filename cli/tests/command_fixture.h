// For tests: the command and the sample suite, run in a scratch folder as a user runs them.
#pragma once
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <sys/wait.h>

#include <map>

#include "base/file.h"
#include "base/scratch_folder.h"
#include "base/table.h"
#include "results/format/run_file.h"

namespace kg {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

inline constexpr const char* kCase = " --op matmul --shape 64x256:256x65";
inline constexpr const char* kSubject = "matmul/subject/64x256:256x65";

inline const std::string kPaced = " --op matmul --shape 32x64:64x65 --variant paced";
inline constexpr const char* kBaseline = "results/baselines/baseline.json";

struct Result {
  int code;
  std::string out, err;
};

inline void PrintTo(const Result& result, std::ostream* stream) {
  *stream << "exit " << result.code << '\n' << result.out << result.err;
}

inline auto exits(int code, const testing::Matcher<std::string>& out = testing::_,
                  const testing::Matcher<std::string>& err = testing::_) {
  return testing::FieldsAre(code, out, err);
}

class Command : public testing::Test {
 protected:
  Command() { configure(""); }

  void configure(const std::string& more) const {
    folder.write("kernelgate.toml", fmt::format("suites = ['{}']\n{}", KG_SAMPLE_SUITE, more));
  }
  std::string contents(const std::string& name) const {
    return read_text(folder.path() / name, 1U << 30U);
  }

  Result start(const std::string& program, const std::string& arguments,
               const std::string& fault = "") const {
    const std::string line =
        fmt::format("cd {} && SAMPLE_FAULT={} {} {} >out 2>err", shell_word(folder.path().string()),
                    fault, shell_word(program), arguments);
    const int status =
        std::system(line.c_str());  // NOLINT(bugprone-command-processor,cert-env33-c)
    return {WEXITSTATUS(status), contents("out"), contents("err")};
  }
  Result kernelgate(const std::string& arguments, const std::string& fault = "") const {
    return start(KG_COMMAND, arguments, fault);
  }
  Result gate(const std::string& fault = "") const {
    return kernelgate(std::string("gate --verbose --no-timing --out run.json") + kCase, fault);
  }
  Result shell(const std::string& script) const { return start("sh", "-ec " + shell_word(script)); }

  // A build of the sample suite whose `paced` variant takes this many microseconds; or, given text,
  // with the variants that it lists.
  void write_suite(const std::string& name, const auto& pace, const std::string& fault = "") const {
    const auto path =
        folder.write(name, fmt::format("#!/bin/sh\nSAMPLE_PACE={} SAMPLE_FAULT={} exec {} \"$@\"\n",
                                       pace, fault, shell_word(KG_SAMPLE_SUITE)));
    std::filesystem::permissions(path, std::filesystem::perms::owner_all);
  }

  // A project whose `build` copies the file `source` to the suite `built`.
  void configure_build(const std::string& more = "") const {
    folder.write("kernelgate.toml",
                 "suites = ['built']\nbuild = 'test ! -e broken && cp source built'\n" + more);
  }
  void make_repository() const {
    configure_build();
    folder.write(".gitignore", "/*\n!source\n!broken\n!kernelgate.toml\n!results\n!.git?*\n!src\n");
    ASSERT_THAT(shell("git init -q -b main; git config user.name test; git config user.email "
                      "test@example.invalid"),
                exits(0));
  }

  // Commits the source of such a suite. Returns the commit.
  std::string commit(const auto& pace, const std::string& fault = "",
                     const std::string& subject = "Change") const {
    write_suite("source", pace, fault);
    const Result result = shell("git add -A; git commit -q --allow-empty -m " +
                                shell_word(subject) + "; git rev-parse HEAD");
    EXPECT_THAT(result, exits(0));
    return result.out.substr(0, result.out.find('\n'));
  }

  void run_and_accept(const std::string& options, const std::string& fault = "") const {
    ASSERT_THAT(kernelgate("run --out run.json " + options, fault), exits(0));
    ASSERT_THAT(kernelgate("accept run.json"), exits(0));
  }

  kg::Run stored(const std::string& name) const { return read_run(folder.path() / name); }

  void accept_first_run() const {
    ASSERT_THAT(gate(), exits(3, HasSubstr("kernelgate accept run.json")));
    ASSERT_THAT(kernelgate("accept run.json"), exits(0));
  }

  // By variant, from the JSON on standard output.
  std::map<std::string, Record> records() const {
    std::map<std::string, Record> all;
    for (const Record& record : read_run(folder.path() / "out").records)
      all[record.variant] = record;
    return all;
  }

  ScratchFolder folder;
};

}  // namespace kg
