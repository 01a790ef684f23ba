#include <kernelgate/format.h>

#include <gtest/gtest.h>

#include <cmath>

#include <kernelgate/random.h>

namespace kg {
namespace {

TEST(Format, StoresKnownBitPatterns) {
  EXPECT_EQ(from_double<Half>(1).bits, 0x3c00);
  EXPECT_EQ(from_double<Half>(-65504).bits, 0xfbff);
  EXPECT_EQ(from_double<Half>(0x1p-24).bits, 0x0001);
  EXPECT_EQ(from_double<BFloat16>(1).bits, 0x3f80);
  EXPECT_EQ(from_double<BFloat16>(0x1p-133).bits, 0x0001);
}

TEST(Format, RoundsTiesToEvenAndOnlyOnce) {
  EXPECT_EQ(round_to(f16, 2049), 2048);
  EXPECT_EQ(round_to(f16, 2051), 2052);
  // Through float this would first become the tie, and then go down.
  EXPECT_EQ(to_double(from_double<Half>(2049 + 0x1p-30)), 2050);
  EXPECT_EQ(round_to(tf32, 1024.5), 1024);
  EXPECT_EQ(round_to(f16, 0x1p-25), 0);
}

TEST(Format, FloatsOverflowAndIntegersSaturate) {
  EXPECT_EQ(round_to(f16, 65519), 65504);
  EXPECT_EQ(round_to(f16, -65520), -HUGE_VAL);
  EXPECT_EQ(from_double<std::int8_t>(3e9), 127);
  EXPECT_EQ(from_double<std::uint8_t>(-3), 0);
  EXPECT_EQ(from_double<std::uint8_t>(2.5), 2);
}

template <class T>
void expect_round_trips() {
  for (unsigned bits = 0; bits < 65536; ++bits) {
    const double value = to_double(T{static_cast<std::uint16_t>(bits)});
    if (std::isnan(value)) {
      ASSERT_TRUE(std::isnan(to_double(from_double<T>(value))));
    } else {
      ASSERT_EQ(from_double<T>(value).bits, bits);
    }
  }
}

TEST(Format, EverySixteenBitValueRoundTrips) {
  expect_round_trips<Half>();
  expect_round_trips<BFloat16>();
}

TEST(Format, RoundingIsWithinHalfAnUlpAndAgreesWithTheHardware) {
  const Random random(1);
  for (Index i = 0; i < 100'000; ++i) {
    const double wide =
        std::ldexp(random.normal(i), static_cast<int>(random.between(~i, -155, 125)));
    ASSERT_EQ(round_to(f32, wide), static_cast<float>(wide));
    ASSERT_LE(std::abs(round_to(bf16, wide) - wide), ulp(bf16, wide) / 2);
    const double narrow =
        std::ldexp(random.normal(i), static_cast<int>(random.between(~i, -30, 13)));
    ASSERT_LE(std::abs(round_to(f16, narrow) - narrow), ulp(f16, narrow) / 2);
  }
}

TEST(Random, IsSplitMix64WithUnitNormals) {
  EXPECT_EQ(Random(0).bits(1), 0xe220a8397b1dcdafU);
  double sum = 0;
  double squares = 0;
  for (Index i = 0; i < 100'000; ++i) {
    const double value = Random(7).normal(i);
    sum += value;
    squares += value * value;
  }
  EXPECT_NEAR(sum / 1e5, 0, 0.02);
  EXPECT_NEAR(squares / 1e5, 1, 0.02);
}

}  // namespace
}  // namespace kg
