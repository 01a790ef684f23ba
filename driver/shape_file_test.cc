#include "driver/shape_file.h"

#include <gmock/gmock.h>

#include "kernels/error.h"
#include "results/scratch_folder.h"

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

}  // namespace
}  // namespace kg
