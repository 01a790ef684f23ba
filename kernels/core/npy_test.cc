#include "kernels/core/npy.h"

#include <gmock/gmock.h>

#include <kernelgate/error.h>

#include "base/scratch_folder.h"

namespace kg {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;

Array read(const std::string& header, const std::string& data) {
  const ScratchFolder folder;
  return read_npy(folder.write(
      "t.npy", "\x93NUMPY\2\0"s + static_cast<char>(header.size()) + "\0\0\0"s + header + data));
}

TEST(Npy, ReadsWhatItWrites) {
  const ScratchFolder folder;
  for (const Format format : {f32, f16, s32, s8, u8}) {
    const Tensor tensor =
        Tensor::generate(format, 6, [](Index i) { return static_cast<double>(i); });
    write_npy(folder.path() / "t.npy", tensor.view(), std::array<Index, 2>{2, 3});
    EXPECT_THAT(read_npy(folder.path() / "t.npy"),
                testing::FieldsAre(format, ElementsAre(2, 3), ElementsAre(0, 1, 2, 3, 4, 5)));
  }
}

TEST(Npy, ReadsOtherOrdersOfBytesAndElements) {
  EXPECT_THAT(
      read("{'descr': '>i2', 'fortran_order': False, 'shape': (2,)}", "\1\0\xff\xfe"s).values,
      ElementsAre(256, -2));
  EXPECT_THAT(
      read("{'shape': (2, 3), 'fortran_order': True, 'descr': '|u1'}", "\1\4\2\5\3\6").values,
      ElementsAre(1, 2, 3, 4, 5, 6));
  EXPECT_THAT(read("{'descr': '|i1', 'fortran_order': False, 'shape': ()}", "\7").values,
              ElementsAre(7));
}

TEST(Npy, ReadsBfloat16AndAnEmptyArray) {
  EXPECT_THAT(read("{'descr': '<V2', 'fortran_order': False, 'shape': (2,)}", "\x80\x3f\x20\xc0"),
              testing::FieldsAre(bf16, ElementsAre(2), ElementsAre(1, -2.5)));
  EXPECT_THAT(read("{'descr': '<f4', 'fortran_order': True, 'shape': (3, 0, 2)}", ""),
              testing::FieldsAre(f32, ElementsAre(3, 0, 2), ElementsAre()));
}

TEST(Npy, RefusesBooleansWhereNumbersAreMeant) {
  const ScratchFolder folder;
  const std::string header = "{'descr': '|b1', 'fortran_order': False, 'shape': (1,)}";
  const auto path = folder.write(
      "t.npy", "\x93NUMPY\1\0"s + static_cast<char>(header.size()) + '\0' + header + '\1');
  EXPECT_THAT(read_npy(path).values, ElementsAre(1));
  EXPECT_THROW(read_npy(path, false), InputError);
}

TEST(Npy, NamesWhatIsWrong) {
  const auto expect_refused = [](const char* type, const char* shape, const char* message) {
    const std::string header =
        "{'descr': "s + type + ", 'fortran_order': False, 'shape': " + shape + "}";
    EXPECT_THAT([&] { read(header, "1234"); },
                testing::ThrowsMessage<InputError>(testing::HasSubstr(message)));
  };
  expect_refused("'<f4'", "(2,)", "4 bytes of data, but the shape [2] needs 8");
  expect_refused("'|u1'", "(3,)", "needs 3");
  expect_refused("'|O'", "(1,)", "a float or integer type");
  expect_refused("'<f1'", "(4,)", "no element type f1");
  expect_refused("'<f4'", "(-1, 3)", "a tuple of sizes");
  expect_refused("'<f4'", "(999999999, 999999999)", "too large");
}

}  // namespace
}  // namespace kg
