#include <kernelgate/ops/epilogue.h>

#include <fmt/format.h>

#include <kernelgate/error.h>

namespace kg {

Epilogue Epilogue::parse(Descriptor& descriptor) {
  Epilogue epilogue{.bias = descriptor.take_flag("bias")};
  epilogue.add = descriptor.take_flag("add");
  epilogue.is_in_place = descriptor.take_flag("inplace");
  if (epilogue.is_in_place && !epilogue.add) throw InputError("inplace goes with add");
  if (descriptor.take_flag("relu")) epilogue.lowest = 0;
  if (const auto range = descriptor.take_value("clamp")) {
    if (epilogue.clamps()) throw InputError("give either relu or clamp");
    const auto ends = split(*range, ':');
    if (ends.size() != 2) throw InputError("write a clamp as clamp=LOW:HIGH");
    epilogue.lowest = parse_finite(ends[0], "the low end of a clamp");
    epilogue.highest = parse_finite(ends[1], "the high end of a clamp");
    if (epilogue.lowest >= epilogue.highest) throw InputError("a clamp needs LOW below HIGH");
  }
  return epilogue;
}

std::string Epilogue::text() const {
  const std::string text =
      fmt::format("{}{}{}", bias ? ",bias" : "", add ? ",add" : "", is_in_place ? ",inplace" : "");
  if (is_relu()) return text + ",relu";
  return clamps() ? fmt::format("{},clamp={}:{}", text, lowest, highest) : text;
}

std::vector<Epilogue> Epilogue::simpler() const {
  std::vector<Epilogue> epilogues;
  if (clamps()) epilogues.push_back({.bias = bias, .add = add, .is_in_place = is_in_place});
  if (bias) epilogues.emplace_back(*this).bias = false;
  if (add) epilogues.push_back({bias, lowest, highest});
  if (is_in_place) epilogues.emplace_back(*this).is_in_place = false;
  return epilogues;
}

const std::vector<std::string>& epilogue_samples() {
  static const std::vector<std::string> samples{",bias", ",relu", ",clamp=-1.5:2", ",bias,relu",
                                                ",bias,clamp=0:6"};
  return samples;
}

const std::vector<std::string>& fused_add_samples() {
  static const std::vector<std::string> samples{",add", ",add,inplace", ",bias,add", ",add,relu",
                                                ",bias,add,inplace,clamp=-1.5:2"};
  return samples;
}

}  // namespace kg
