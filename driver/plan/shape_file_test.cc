#include "driver/plan/shape_file.h"

#include <gmock/gmock.h>

#include <kernelgate/error.h>
#include <kernelgate/ops/conv.h>
#include <kernelgate/ops/matmul.h>
#include <kernelgate/ops/pool.h>
#include <kernelgate/ops/row_ops.h>

#include "base/scratch_folder.h"

namespace kg {
namespace {

using testing::ElementsAre;

TEST(ShapeFile, ReadsCommentsJoinsAndOptions) {
  const ShapeList list =
      read_shape_text("# top\na b # c\n--mb=4 d\\\n  e\n--dt=f32 --reset fn\"x y\"\n", "f");
  EXPECT_THAT(list.shapes,
              ElementsAre(ShapeLine{"a", 0, "f:2"}, ShapeLine{"b", 0, "f:2"},
                          ShapeLine{"de", 4, "f:3"}, ShapeLine{"fn\"x y\"", 0, "f:5"}));
  EXPECT_THAT(list.ignored_options, ElementsAre("--dt"));
}

TEST(ShapeFile, SavedAnyWayReadsTheSame) {
  const ScratchFolder folder;
  const auto read = [&](const std::string& text) {
    return read_shape_file(folder.write("s", text)).shapes;
  };
  const auto clean = read("--mb=2\n# c\na\\\nb c\n");
  ASSERT_EQ(clean.size(), 2U);
  EXPECT_EQ(read("\xEF\xBB\xBF--MB=2\r\n\t# c\r\na\\\r\nb\tc"), clean);
  EXPECT_EQ(read("--mb=2\r# c\ra\\\rb\xC2\xA0"
                 "c \r"),
            clean);
}

TEST(ShapeFile, IncludesAreRelativeAndMayRepeat) {
  const ScratchFolder folder;
  folder.write("sub/Inner", "--batch=leaf");
  folder.write("sub/leaf", "x");
  const auto shapes =
      read_shape_file(folder.write("top", "--batch=sub/Inner --mb=3 --BATCH=sub/Inner")).shapes;
  ASSERT_EQ(shapes.size(), 2U);
  EXPECT_EQ(shapes[1].batch, 3);
}

TEST(ShapeFile, NamesTheFileAndLineOfAMistake) {
  const ScratchFolder folder;
  folder.write("other", "\n\n--batch=./top");
  const auto expect_refused = [&](const std::string& text, const char* message) {
    EXPECT_THAT([&] { read_shape_file(folder.write("top", text)); },
                testing::ThrowsMessage<InputError>(testing::HasSubstr(message)));
  };
  expect_refused("--batch=other", "other:3: include cycle");
  expect_refused("\n--batch=absent", "top:2: ");
  expect_refused("--dir=BWD_D", "top:1: --dir=BWD_D");
  expect_refused("--attr-post-ops=sum", "change the mathematics");
  expect_refused("--mb=x", "top:1: --mb must be a whole number");
  expect_refused(std::string("\xFF\xFE"
                             "a\0",
                             4),
                 "UTF-16");
}

TEST(ShapeFile, ThePoolingAlgorithmBecomesAnAttribute) {
  const auto shapes =
      read_shape_text("--alg=AVG_NP ic1ih4kh2_n\"a*2\" --alg=avg_p ic1ih4kh2 --reset ic1ih4kh2",
                      "f")
          .shapes;
  EXPECT_EQ(shapes.at(0).text, "ic1ih4kh2,avg_n\"a*2\"");
  EXPECT_EQ(shapes.at(1).text, "ic1ih4kh2,avg_pad_");
  EXPECT_EQ(shapes.at(2).text, "ic1ih4kh2");
}

std::vector<std::string> problems_in(const Op& op, const char* text) {
  std::vector<std::string> problems;
  for (const ShapeLine& shape : read_shape_text(text, "f", op.name).shapes)
    problems.push_back(parse_problem(op, shape.text, shape.batch)->text());
  return problems;
}

TEST(ShapeFile, SoftmaxIsAlongAxisOneUnlessTheFileSaysOtherwise) {
  EXPECT_THAT(
      problems_in(Softmax::op(),
                  "96x1000 2x19x8x4_n\"a\" 2x19x8,axis=2 --axis=-1 2x19x8 --axis=0,1 --mb=5 2x3"),
      ElementsAre("96x1000", "64x19", "38x8", "38x8", "3x5", "5x3"));
  EXPECT_THAT(read_shape_text("2x19x8", "f", "softmax").notes,
              ElementsAre(testing::HasSubstr("--axis=-1")));
  EXPECT_EQ(parse_problem(Softmax::op(), "2x19x8")->text(), "38x8");
  EXPECT_THROW(problems_in(Softmax::op(), "--alg=LOGSOFTMAX 2x3"), InputError);
  EXPECT_THROW(problems_in(Softmax::op(), "--axis=2 2x3"), InputError);
}

TEST(ShapeFile, FwdBAndABiasTypeMeanABias) {
  EXPECT_THAT(problems_in(Conv::op(), "--dir=FWD_B ic1oc1iw3kw1 --dir=FWD_I ic1oc1iw4kw1"),
              ElementsAre("mb2ic1oc1_iw3ow3kw1pw0,bias", "mb2ic1oc1_iw4ow4kw1pw0"));
  EXPECT_THAT(
      problems_in(
          MatMul::op(),
          "--bia-dt=undef,f32 1x2:2x3 --bia_mask=2 --bia-dt=f32 1x2:2x4,bias --reset 1x2:2x5"),
      ElementsAre("1x2:2x3", "1x2:2x3,bias", "1x2:2x4,bias", "1x2:2x5"));
  EXPECT_THROW(problems_in(MatMul::op(), "--bia-dt=f32 --bia_mask=1 1x2:2x3"), InputError);
}

TEST(ShapeFile, AnInnerProductIsAMatmul) {
  EXPECT_THAT(
      problems_in(
          MatMul::op(),
          "--ip ic768oc3n\"a\" mb4ic2ih3oc5 mb4ic2id2ih3iw4oc5 --mb=7 --dir=FWD_B mb4ic2iw3oc5"),
      ElementsAre("2x768:768x3", "4x18:18x5", "4x48:48x5", "7x6:6x5,bias"));
  EXPECT_THROW(problems_in(MatMul::op(), "ic2ih3kh3oc5"), InputError);
}

TEST(ShapeFile, ListsOfBatchesAndAMatmulsThirdShapeAreReadAndAnotherDriverIsNot) {
  EXPECT_THAT(problems_in(MatMul::op(), "--matmul 4x5:5x6:4x6 --mb=0,3 mb4ic2oc5"),
              ElementsAre("4x5:5x6", "4x2:2x5", "3x2:2x5"));
  EXPECT_THROW(problems_in(MatMul::op(), "4x5:5x6:4x7"), InputError);
  EXPECT_THROW(problems_in(Conv::op(), "--deconv ic1oc1iw3kw1"), InputError);
}

TEST(ShapeFile, PoolingIsReadAsBenchdnnReadsIt) {
  EXPECT_THAT(
      problems_in(Pool::op(),
                  "ic8_ih9kh3_dh2dw2 ic5_iw11kw11_ih1kh1_iw15kw15 --alg=max,avg_np ic1iw2kw2"),
      ElementsAre("mb2ic8_ih9oh3kh3dh2ph0", "mb2ic5_ih1oh1kh1ph0_iw15ow1kw15pw0",
                  "mb2ic1_iw2ow1kw2pw0", "mb2ic1_iw2ow1kw2pw0,avg"));
  EXPECT_THROW(problems_in(Pool::op(), "ic8_ih9kh3_dh2dw1"), InputError);
}

TEST(ShapeFile, AnAttributeMayFollowANameWithoutQuotes) {
  EXPECT_THAT(problems_in(MatMul::op(), "4x4:4x4_nfoo,relu --dir=FWD_B 4x4:4x4nfoo*2,relu"),
              ElementsAre("4x4:4x4,relu", "4x4:4x4,bias,relu"));
  EXPECT_EQ(Descriptor("4x4:4x4_nFoo*2,relu").name(), "Foo");
}

}  // namespace
}  // namespace kg
