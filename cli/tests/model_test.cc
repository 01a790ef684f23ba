// The model commands, as a user runs them.
#include <regex>

#include "base/json.h"
#include "cli/tests/command_fixture.h"
#include "history/browser.h"

namespace kg {
namespace {

// The sample suite's `tail` fault needs 8k + 1 columns, which only the second product has.
constexpr const char* kModel = R"(<ir_version: 10, opset_import: ["" : 21]>
chain (float[rows, 64] x, float[64, 16] a, float[16, 17] b, float[17, 4] c) => (float[rows, 4] y)
<float[16] bias = {1, 2, 3, 4, 5, 6, 7, 8, 9, 8, 7, 6, 5, 4, 3, 2}> {
  [first] h = Gemm(x, a, bias)
  ["<second>"] i = MatMul(h, b)
  [negate] j = Neg(i)
  [third] y = MatMul(j, c)
})";

class Model : public Command {
 protected:
  Model() { folder.write("chain.onnxtxt", kModel); }

  Result compare(const std::string& more, const std::string& fault = "") const {
    return kernelgate(
        "model compare chain.onnxtxt --dim rows=32 --variant subject --dump tensors " + more,
        fault);
  }
  std::map<std::string, Status> statuses() const {
    std::map<std::string, Status> all;
    for (const Record& record : read_run(folder.path() / "run.json").records)
      all[record.problem.substr(record.problem.find('@') + 1)] = record.status;
    return all;
  }
  // The command that the last output gave for the first bad layer.
  std::string replay() const {
    const std::string out = contents("out");
    const std::size_t start = out.find("kernelgate explain") + 11;
    return out.substr(start, out.find('\n', start) - start);
  }
};

TEST_F(Model, AFaultIsBlamedOnItsLayerAndNotOnThoseAfterIt) {
  EXPECT_THAT(compare(""), exits(0, testing::ContainsRegex("negate +Neg +reference")));
  ASSERT_THAT(compare("--out run.json --html page.html", "tail"),
              exits(1, HasSubstr("the first bad layer is <second> (MatMul on subject)")));
  EXPECT_THAT(statuses(),
              testing::IsSupersetOf({std::pair<const std::string, Status>{"first", Status::ok},
                                     {"<second>", Status::failed},
                                     {"third", Status::ok}}));
  EXPECT_THAT(contents("page.html"), AllOf(HasSubstr("\\u003csecond"), Not(HasSubstr("<second"))));
  if (has_chromium()) {
    EXPECT_THAT(rendered(folder.path() / "page.html"),
                AllOf(HasSubstr("<polyline"), HasSubstr("the first bad layer is &lt;second")));
  }
  EXPECT_THAT(kernelgate(replay(), "tail"), exits(1, HasSubstr("smallest failing shape")));
  EXPECT_THAT(compare("--stop-at first", "tail"), exits(0, Not(HasSubstr("third"))));
}

TEST_F(Model, SubtleFaultsCrashesAndStaleStateAreFound) {
  EXPECT_THAT(compare("", "tf32"), exits(1, HasSubstr("bad layer is first")));
  EXPECT_THAT(compare("", "remembers"), exits(1, HasSubstr("bad layer is first")));
  ASSERT_THAT(compare("--out run.json", "crash"), exits(1, HasSubstr("SIGSEGV")));
  EXPECT_EQ(statuses().at("first"), Status::crashed);
  EXPECT_EQ(statuses().at("third"), Status::ok);
  EXPECT_THAT(kernelgate(replay(), "crash"), exits(1));
}

TEST_F(Model, AFaultThatNeedsTheLayersDataIsReplayedWithThem) {
  ASSERT_THAT(compare("", "large_inputs"), exits(1, HasSubstr("bad layer is third")));
  EXPECT_THAT(replay(), HasSubstr("--tensor a=tensors/f32.a.npy"));
  EXPECT_THAT(kernelgate(replay(), "large_inputs"), exits(1));
}

TEST_F(Model, ItsRecordsHaveBaselinesAndHistory) {
  ASSERT_THAT(compare("--dim rows=512 --gate --out run.json"),
              exits(3, HasSubstr("has no baseline")));
  ASSERT_THAT(kernelgate("accept run.json"), exits(0));
  EXPECT_THAT(compare("--dim rows=512 --gate"), exits(0));
  EXPECT_THAT(compare("--dim rows=512 --gate", "drift"), exits(1, HasSubstr("RMS error is")));
  EXPECT_THAT(gate(), exits(3, Not(HasSubstr("model/"))));
  ASSERT_THAT(compare("--out run.json"), exits(0));
  EXPECT_THAT(kernelgate("publish run.json --store store --commit " + std::string(40, 'a')),
              exits(0));
}

TEST_F(Model, OneBackEndIsMeasuredAgainstAnother) {
  EXPECT_THAT(
      kernelgate("model compare chain.onnxtxt --dim rows=4 --backend subject --against steady"),
      exits(0, AllOf(HasSubstr("f32_steady, against fp64"),
                     HasSubstr("f32_subject, against f32_steady"))));
  EXPECT_THAT(compare("--backend abacus"), exits(2, "", HasSubstr("back end 'abacus'")));
  EXPECT_THAT(compare("--precision int8"), exits(2, "", HasSubstr("is in int8")));
}

TEST_F(Model, ItsLayersAreAWorkload) {
  EXPECT_THAT(kernelgate("list --workload chain.onnxtxt --dim rows=5 --variant steady"),
              exits(0, AllOf(HasSubstr("matmul/steady/5x16:16x17"), HasSubstr("5x64:64x16,bias"),
                             Not(HasSubstr("edges")))));
}

TEST_F(Model, BadInputIsNamed) {
  const auto refuses = [&](const std::string& arguments, const char* cause) {
    EXPECT_THAT(kernelgate("model compare " + arguments), exits(2, "", HasSubstr(cause)));
  };
  refuses("chain.onnxtxt", "give --dim rows=N");
  refuses("chain.onnxtxt --dim cols=3", "no input has the dimension 'cols'");
  refuses("chain.onnxtxt --dim rows=1 --stop-at nowhere", "'nowhere'");
  refuses("chain.onnxtxt --input x=absent.npy", "absent.npy: cannot read");
  ASSERT_THAT(compare(""), exits(0));
  refuses("chain.onnxtxt --input x=tensors/fp64.output_0.npy",
          "input 'x': it must have the shape [rows, 64], not [32, 4]");
  refuses("chain.onnxtxt --input c=tensors/fp64.output_0.npy", "input 'x': it is missing");
  folder.write("cut.onnx", "\x08\x0a\x3a\x7f\x0a");
  refuses("cut.onnx", "cut.onnx: not an ONNX model, or truncated");
}

TEST_F(Model, ExternalDataStayInsideItsFolder) {
  const auto with_location = [&](const std::string& location) {
    folder.write("model/m.json", R"({"irVersion": 10, "opsetImport": [{"version": 21}], "graph": {
      "node": [{"opType": "MatMul", "input": ["x", "w"], "output": ["y"]}], "output": [{"name": "y"}],
      "input": [{"name": "x", "type": {"tensorType": {"elemType": 1, "shape": {"dim": [{"dimValue": 1}]}}}}],
      "initializer": [{"name": "w", "dataType": 1, "dims": [1, 1], "dataLocation": "EXTERNAL",
                       "externalData": [{"key": "location", "value": ")" +
                                     location + R"("}]}]}})");
    return kernelgate("model compare model/m.json");
  };
  for (const char* name : {"model/inside", "secret", "model2/secret"}) folder.write(name, "abcd");
  folder.write("model/short", "ab");
  std::filesystem::create_symlink("../secret", folder.path() / "model/link");
  EXPECT_THAT(with_location("inside"), exits(0));
  EXPECT_THAT(with_location("short"),
              exits(2, "", HasSubstr("tensor 'w': its external data 'short' is truncated")));
  for (const std::string& location :
       std::vector<std::string>{"../secret", "../model2/secret", "link", folder.path() / "secret"})
    EXPECT_THAT(with_location(location), exits(2, "", HasSubstr("outside the model's folder")));
}

TEST_F(Model, APlanKeepsItsBudgetAndRunsAgain) {
  folder.write("kernelgate.toml", "");
  const std::string model = "chain.onnxtxt --dim rows=32 ";
  ASSERT_THAT(kernelgate("model plan --min-snr 100 " + model),
              exits(0, HasSubstr("Saved as chain.plan.json")));
  EXPECT_THAT(contents("chain.plan.json"),
              AllOf(HasSubstr(R"({"layer":"third","precision":"f32"})"), Not(HasSubstr("int8"))));
  EXPECT_THAT(kernelgate("model compare --plan chain.plan.json " + model),
              exits(0, HasSubstr("plan, against fp64")));
  EXPECT_THAT(kernelgate("model plan --min-snr 200 --out other.json " + model),
              exits(1, HasSubstr("below its budget of 200")));
  EXPECT_FALSE(std::filesystem::exists(folder.path() / "other.json"));
  folder.write(
      "other.json",
      R"({"plan_format": 1, "min_snr_db": 1, "layers": [{"layer": "gone", "precision": "f32"}]})");
  EXPECT_THAT(kernelgate("model compare --plan other.json " + model),
              exits(2, "", HasSubstr("the layer 'gone'")));
}

struct Tested {
  std::string name, reason;
  Status status = Status::ok;
};
void fields(JsonReader& reader, Tested& test) {
  reader.required("name", test.name);
  reader.required("status", test.status);
  reader.required("reason", test.reason);
}

class OnnxTests : public Command {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(KG_ONNX_TESTS "/node"))
      GTEST_SKIP() << "ONNX's Python package is not installed";
  }
};

TEST_F(OnnxTests, NoneFailsAndThoseOfOurOpsPass) {
  folder.write("kernelgate.toml", "");
  ASSERT_EQ(kernelgate("model test --json " + shell_word(KG_ONNX_TESTS)).code, 0)
      << contents("err");
  std::vector<Tested> tests;
  JsonReader(contents("out"), "out").required("tests", tests);
  const std::regex ours(
      "^test_(basic_conv|conv|qlinear|matmul|gemm|softmax_|layer_norm|rms_norm|gelu|maxpool|"
      "averagepool|"
      "transpose|concat|quantizel|dequantizel|dynamicq|add|mul|sub|div|pow|sqrt|erf|relu|reduce_"
      "mean|"
      "reshape|shape|slice|unsqueeze|gather_[0-9n][^d]|cast_[A-Z0-9]+_to|constant$)");
  int passed = 0;
  for (const Tested& test : tests) {
    const bool lacks_type = test.reason.contains("element type");
    if (!std::regex_search(test.name, ours) || lacks_type) continue;
    EXPECT_EQ(test.status, Status::ok) << test.name << ": " << test.reason;
    ++passed;
  }
  EXPECT_GT(passed, 300);
}

TEST_F(OnnxTests, AWrongKernelOrExpectationFails) {
  std::filesystem::copy(KG_ONNX_TESTS "/node/test_matmul_2d", folder.path() / "one",
                        std::filesystem::copy_options::recursive);
  EXPECT_THAT(kernelgate("model test one/ --variant subject"),
              exits(0, testing::ContainsRegex("one +ok +matmul/subject")));
  EXPECT_THAT(kernelgate("model test one --variant subject", "tf32"),
              exits(1, HasSubstr("matmul/subject/3x4:4x3")));
  ASSERT_THAT(shell("cp one/test_data_set_0/input_0.pb one/test_data_set_0/output_0.pb"), exits(0));
  EXPECT_THAT(kernelgate("model test one"),
              exits(1, HasSubstr("has the shape [3, 3], expected [3, 4]")));
  ASSERT_THAT(shell("rm one/test_data_set_0/input_1.pb"), exits(0));
  EXPECT_THAT(kernelgate("model test one"),
              exits(2, testing::_, HasSubstr("input_1.pb: cannot read")));
  EXPECT_THAT(kernelgate("model test " + shell_word(KG_ONNX_TESTS "/node/test_det_2d")),
              exits(3, HasSubstr("unknown ops: Det")));
}

}  // namespace
}  // namespace kg
