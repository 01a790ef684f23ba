#include <gmock/gmock.h>

#include <kernelgate/error.h>
#include <kernelgate/ops/conv.h>
#include <kernelgate/ops/matmul.h>

namespace kg {
namespace {

ConvShape conv_shape(const Op& op, const char* text) {
  return *static_cast<const ConvShape*>(parse_problem(op, text)->shape());
}

// Input, output, kernel, stride, gaps, leading and trailing padding.
std::vector<Index> last_axis(const Op& op, const char* text) {
  const ConvShape shape = conv_shape(op, text);
  const Axis& w = shape.w;
  return {w.in, w.out, w.kernel, w.stride, w.dilation - 1, w.pad, shape.trailing_pad(w)};
}

using Axes = std::vector<Index>;

TEST(ConvText, FollowsBenchdnn) {
  EXPECT_EQ(last_axis(Conv::op(), "mb50ic64ih56oc64oh56kh3ph1"), (Axes{56, 56, 3, 1, 0, 1, 1}));
  EXPECT_EQ(last_axis(Conv::op(), "ic3oc17_iw8ow4kw3pw1sw2"), (Axes{8, 4, 3, 2, 0, 1, 0}));
  EXPECT_EQ(last_axis(Conv::op(), "mb1_ic256ih56iw56_oc128_kh1kw1_sh2sw2_ph0pw0"),
            (Axes{56, 28, 1, 2, 0, 0, -1}));
  EXPECT_EQ(last_axis(Conv::op(), "ic64oc64_ih32oh16_kh3sh2"), (Axes{32, 16, 3, 2, 0, 0, 1}));
  EXPECT_EQ(last_axis(Deconv::op(), "ic8iw5oc8ow2kw3pw3dw2"), (Axes{5, 2, 3, 1, 2, 3, 6}));
  EXPECT_EQ(last_axis(Deconv::op(), "g1mb96ic64iw112oc3ow224kw7sw2pw3"),
            (Axes{112, 224, 7, 2, 0, 3, 2}));
  EXPECT_EQ(conv_shape(Conv::op(), "ic1oc1iw3kw1").batch, 2);
  EXPECT_EQ(conv_shape(Conv::op(), "ic1oc1iw3kw1sh1ph0").rank, 1);
  EXPECT_EQ(conv_shape(Conv::op(), "ic1oc1id3kd1").rank, 3);
}

TEST(ConvText, PaddingModes) {
  EXPECT_EQ(last_axis(Conv::op(), "ic1oc1ih8kh3sh2,same"), (Axes{8, 4, 3, 2, 0, 0, 1}));
  EXPECT_EQ(last_axis(Conv::op(), "ic1oc1ih7kh4,same"), (Axes{7, 7, 4, 1, 0, 1, 2}));
  EXPECT_EQ(last_axis(Conv::op(), "ic1oc1ih8kh3,valid"), (Axes{8, 6, 3, 1, 0, 0, 0}));
  EXPECT_EQ(last_axis(Conv::op(), "ic1oc1ih8kh3ph1,trail=0x2"), (Axes{8, 9, 3, 1, 0, 1, 2}));
  EXPECT_EQ(last_axis(Deconv::op(), "ic1oc1ih4kh3sh2,same"), (Axes{4, 8, 3, 2, 0, 0, 1}));
  EXPECT_EQ(last_axis(Deconv::op(), "ic1oc1ih4kh3sh2ph1,outpad=1"), (Axes{4, 8, 3, 2, 0, 1, 0}));
}

TEST(Descriptor, CaseAndNamesDoNotChangeTheProblem) {
  EXPECT_EQ(parse_problem(Conv::op(), R"(MB1IC3IH8OC4KH3,BIAS_N"Stem*4")")->text(),
            "mb1ic3oc4_ih8oh6kh3ph0,bias");
  const Descriptor named(R"(2X3:3X4_N"Enc:QK_matmul*12")");
  EXPECT_EQ(named.body(), "2x3:3x4");
  EXPECT_EQ(named.name(), "Enc:QK_matmul");
  EXPECT_EQ(named.uses(), 12);
}

TEST(Descriptor, BatchReplacesTheOutermostSize) {
  EXPECT_EQ(parse_problem(Conv::op(), "mb50ic1oc1ih2kh1", 3)->text(), "mb3ic1oc1_ih2oh2kh1ph0");
  EXPECT_EQ(parse_problem(MatMul::op(), "8x2x3:8x3x4", 5)->text(), "5x2x3:5x3x4");
  EXPECT_EQ(parse_problem(MatMul::op(), "8x2x3:1x3x4", 5)->text(), "5x2x3:1x3x4");
  EXPECT_EQ(parse_problem(MatMul::op(), "2x3:3x4", 5)->text(), "2x3:3x4");
}

TEST(Descriptor, NamesWhatIsWrong) {
  const std::vector<std::tuple<const Op&, const char*, const char*>> cases{
      {MatMul::op(), "2x3:4x5", "Ks disagree"},
      {MatMul::op(), "2x3", "MxK:KxN"},
      {MatMul::op(), "2x0:0x5", "at least 1"},
      {MatMul::op(), "2x2x3:3x3x4", "broadcast"},
      {MatMul::op(), "2x3:3x99999999999999999999", "too large"},
      {MatMul::op(), "2000000000x2000000000:2000000000x2000000000", "too large"},
      {MatMul::op(), "2x3:3x4,lda=2", "at least 3"},
      {MatMul::op(), "2x3:3x4,gelu", "unknown attribute"},
      {MatMul::op(), "2x3:3x4,clamp=6:0", "LOW below HIGH"},
      {MatMul::op(), R"(2x3:3x4_n"x",bias)", "must come last"},
      {Conv::op(), "ic1oc1ih8iw8kh3", "kw is missing"},
      {Conv::op(), "g2ic3oc4ih8kh3", "divide"},
      {Conv::op(), "ic1oc1ih2kh3", "no output"},
      {Conv::op(), "ic1oc1ih8kh3zz4", "expected a field"},
      {Conv::op(), "ic1oc1ih8kh3ih9", "twice"},
      {Conv::op(), "ic1oc1ih8kh3ph1,same", "conflicts"},
      {Conv::op(), "ic1oc1", "no axis"},
      {Conv::op(), "ic1oc1id4kd1iw4kw1", "both h and w"}};
  for (const auto& one : cases) {
    EXPECT_THAT([&] { parse_problem(std::get<0>(one), std::get<1>(one)); },
                testing::ThrowsMessage<InputError>(testing::HasSubstr(std::get<2>(one))))
        << std::get<1>(one);
  }
}

TEST(Descriptor, CanonicalTextReadsBackAsItself) {
  for (const Op* op : {&MatMul::op(), &Conv::op(), &Deconv::op()}) {
    for (const std::uint64_t seed : {0, 1, 2}) {
      for (const std::string& text : op->edges(seed)) {
        const std::string canonical = parse_problem(*op, text)->text();
        ASSERT_EQ(parse_problem(*op, canonical)->text(), canonical);
      }
    }
  }
}

TEST(Descriptor, MutatedTextIsRefusedOrRoundTrips) {
  constexpr std::string_view kAlphabet = "0123456789x:,_-=nihwodkspgc\"*";
  int accepted = 0;
  for (const Op* op : {&MatMul::op(), &Conv::op(), &Deconv::op()}) {
    const std::vector<std::string> texts = op->edges(0);
    for (Index i = 0; i < 3000; ++i) {
      const Random random = Random(3).fork(i);
      std::string text = texts[random.between(0, 0, std::ssize(texts) - 1)];
      text.replace(random.between(1, 0, std::ssize(text) - 1), random.between(2, 0, 1),
                   random.between(3, 0, 9),
                   kAlphabet[random.between(4, 0, std::ssize(kAlphabet) - 1)]);
      std::string canonical;
      try {
        canonical = parse_problem(*op, text)->text();
      } catch (const InputError&) {
        continue;
      }
      ASSERT_EQ(parse_problem(*op, canonical)->text(), canonical) << text;
      ++accepted;
    }
  }
  EXPECT_GT(accepted, 500);
}

TEST(LeastOperations, LeaveOutPaddingAndWinogradsSaving) {
  const auto least = [](const Op& op, const char* text, int winograd = 0) {
    return parse_problem(op, text)->least_operations({.winograd = winograd});
  };
  EXPECT_DOUBLE_EQ(least(Conv::op(), "mb1ic1ih1oc1kh3ph1"), 2);
  EXPECT_DOUBLE_EQ(least(Conv::op(), "mb1ic1iw5oc1kw3sw2pw1"), 2 * 7);
  EXPECT_DOUBLE_EQ(least(Deconv::op(), "mb1ic1iw2oc1kw4sw2pw1"), 2 * 6);
  EXPECT_DOUBLE_EQ(least(Conv::op(), "mb1ic1ih10oc1kh3", 4), 2 * 4 * 36);
}

}  // namespace
}  // namespace kg
