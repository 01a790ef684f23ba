#include "results/format/run_file.h"

#include <gmock/gmock.h>

#include <kernelgate/error.h>

#include "base/file.h"
#include "base/scratch_folder.h"
#include "base/table.h"

namespace kg {
namespace {

// Format 1 as it is stored. Every later version must read this.
constexpr const char* kStored =
    R"({"format":1,"commit":"abc","date":"2027-01-02T10:00:00Z","machine":{"cpu":"a cpu","architectures":["x86_64"],"testbeds":[
]},"scope":{"workloads":["smoke"]},"expected":["matmul/v/2x2:2x2"],"records":[
{"id":"matmul/v/2x2:2x2","op":"matmul","variant":"v","problem":"2x2:2x2","precision":"f32","status":"ok","reason":"","time_ns":12.5,"arithmetic":{"operands":"tf32"},"cases":1,"figures":[{"probe":"normal","samples":4,"rms":0.25}],"samples_ns":[12,12.5,13]}
]}
)";

std::string with(std::string text, const std::string& from, const std::string& to) {
  return text.replace(text.find(from), from.size(), to);
}

class RunFile : public testing::Test {
 protected:
  kg::Run read(const std::string& text) const { return read_run(folder_.write("run.json", text)); }
  void expect_refused(const std::string& text, const char* message) const {
    EXPECT_THAT([&] { read(text); },
                testing::ThrowsMessage<InputError>(testing::HasSubstr(message)));
  }

 private:
  ScratchFolder folder_;
};

TEST_F(RunFile, ReadsFormatOneAndWritesItBack) {
  const kg::Run run = read(kStored);
  ASSERT_EQ(run.records.size(), 1U);
  EXPECT_EQ(run.records[0].timing.time_ns, 12.5);
  EXPECT_EQ(run.records[0].arithmetic.operands, tf32);
  EXPECT_EQ(run.records[0].accuracy.figures[0].rms, 0.25);
  EXPECT_EQ(run_text(run), with(kStored, "[\n]", "[]"));
}

// A folder for each format, as its release wrote it. Add to them, and never change them.
TEST(StoredSamples, OpenWhole) {
  int files = 0;
  for (const auto& file : std::filesystem::directory_iterator(KG_SAMPLES "/1")) {
    EXPECT_EQ(run_text(read_run(file)), read_text(file, 1U << 20U)) << file;
    ++files;
  }
  EXPECT_EQ(files, 5);
}

TEST_F(RunFile, ReadsKeysAndWordsInAnyCaseButNotAnyDepth) {
  EXPECT_EQ(read(with(with(kStored, "arithmetic", "Arithmetic"), "tf32", "TF32")), read(kStored));
  expect_refused(std::string(65, '[') + std::string(65, ']'), "nests deeper than 64");
}

TEST_F(RunFile, ReadsWindowsLineEndsAndAByteOrderMark) {
  EXPECT_EQ(read("\xEF\xBB\xBF" + with(kStored, "[\n{", "[\r\n\r\n{")), read(kStored));
}

TEST_F(RunFile, NamesTheLineOfWhatIsWrong) {
  const std::string text = kStored;
  expect_refused(text.substr(0, text.size() - 40), "run.json:3: the file is truncated");
  expect_refused("", "run.json:1: the file is truncated");
  expect_refused(with(text, ":1,", ":2,"), "run.json:1: format 2 is newer");
  expect_refused(with(text, "[\n{", "[\n<<<<<<< HEAD\n{"), "run.json:3: unresolved merge conflict");
  expect_refused(with(text, R"("ok")", R"("fine")"), "run.json:3: unknown value");
  expect_refused(with(text, "0.25", "null"), R"(run.json:3: "rms" must be a number)");
  expect_refused(with(text, R"("cases":1,)", ""), "run.json:3: a record that is ok needs");
  expect_refused(std::string(1'000'000, '['), "truncated");
  const std::size_t line = text.find(R"({"id")");
  expect_refused(with(text, "\n]}\n", ",\n" + text.substr(line)),
                 "run.json:4: matmul/v/2x2:2x2 appears twice");
}

TEST_F(RunFile, UsersTextStaysText) {
  kg::Run run = read(kStored);
  run.records[0].name = "a \"b\"\n caf\xE9";
  EXPECT_EQ(read(run_text(run)).records[0].name, "a \"b\"\n caf\xEF\xBF\xBD");
  EXPECT_EQ(shell_word("it's $(x)"), R"x('it'\''s $(x)')x");
  EXPECT_EQ(printable("a\x1b[2J"), "a [2J");
}

}  // namespace
}  // namespace kg
