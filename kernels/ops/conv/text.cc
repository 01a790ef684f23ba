#include "kernels/ops/conv/text.h"

#include <fmt/format.h>

#include <map>

#include <kernelgate/error.h>

namespace kg {
namespace {

constexpr std::string_view kAxisLetters = "dhw";
constexpr std::string_view kAxisKeys = "iokspd";

class Fields {
 public:
  explicit Fields(std::string_view body) {
    while (!body.empty()) {
      const std::string key(body.substr(0, body.find_first_not_of("abcdefghijklmnopqrstuvwxyz")));
      if (!is_key(key)) {
        throw InputError(fmt::format("expected a field such as ic64 or kh3 at '{}'", body));
      }
      body.remove_prefix(key.size());
      const auto number = body.substr(0, body.find_first_not_of("-0123456789"));
      const bool of_axis = key.size() == 2 && kAxisLetters.contains(key[1]);
      const Index lowest = key[0] == 'p' ? -kLargestSize : of_axis && key[0] == 'd' ? 0 : 1;
      const Index value = parse_integer(number, key, lowest);
      if (values_.emplace(key, value).first->second != value) {
        throw InputError(fmt::format("{} is given twice", key));
      }
      body.remove_prefix(number.size());
      if (body.starts_with('_')) body.remove_prefix(1);
    }
  }

  // Makes each kernel the size of its input.
  void span_inputs() {
    for (const char letter : kAxisLetters) {
      if (has({'k', letter})) throw InputError("global sets the kernel's size");
      if (has({'i', letter})) values_[{'k', letter}] = values_.at({'i', letter});
    }
  }

  bool has(const std::string& key) const { return values_.contains(key); }
  Index get(const std::string& key, Index otherwise) const {
    return has(key) ? values_.at(key) : otherwise;
  }
  Index require(const std::string& key) const {
    if (!has(key)) throw InputError(fmt::format("{} is missing", key));
    return values_.at(key);
  }
  bool has_axis(char axis) const {
    // A dilation alone describes no axis if copying the outer one would give it anyway.
    const Index dilation = get({'d', axis}, 0);
    const bool is_dilated = dilation != 0 && (axis == 'd' || dilation != get(outer_dilation(), 0));
    return has({'i', axis}) || has({'o', axis}) || has({'k', axis}) || is_dilated ||
           get({'s', axis}, 1) != 1 || get({'p', axis}, 0) > 0;
  }

  // Throws InputError if there is a field besides these.
  void allow_only(std::initializer_list<std::string_view> keys, std::string_view what) const {
    for (const auto& [key, value] : values_) {
      if (std::ranges::count(keys, key) == 0)
        throw InputError(fmt::format("{} has no {}", what, key));
    }
  }

 private:
  std::string outer_dilation() const { return has("id") ? "dd" : "dh"; }

  static bool is_key(std::string_view key) {
    return key == "g" || key == "mb" || key == "ic" || key == "oc" ||
           (key.size() == 2 && kAxisKeys.contains(key[0]) && kAxisLetters.contains(key[1]));
  }

  std::map<std::string, Index> values_;
};

// The letters whose fields describe each axis that is present, outermost first.
std::string axis_sources(const Fields& fields) {
  std::string present;
  for (const char letter : kAxisLetters) {
    if (fields.has_axis(letter)) present += letter;
  }
  if (present == "h") return "hh";
  if (present == "d") return "ddd";
  if (present == "w" || present == "hw" || present == "dhw") return present;
  throw InputError(present.empty() ? "no axis is given: add sizes such as ih56kh3"
                                   : "with d, give both h and w, or neither");
}

struct Padding {
  bool same = false, valid = false;
  std::vector<Index> trailing, output;  // Per axis, or empty.
  bool ceil = false;  // A last window may reach past the padding, which the output size then does
                      // not imply.

  bool sets_output() const { return same || valid || !trailing.empty() || !output.empty(); }
};

Padding parse_padding(Descriptor& descriptor, int rank, bool transposed) {
  const auto per_axis = [&](const char* key, Index lowest) {
    const auto value = descriptor.take_value(key);
    if (!value) return std::vector<Index>{};
    std::vector<Index> sizes = parse_sizes(*value, key, lowest);
    if (sizes.size() == 1) sizes.resize(rank, sizes.front());
    if (std::ssize(sizes) != rank) {
      throw InputError(fmt::format("{} needs one number, or one for each of {} axes", key, rank));
    }
    return sizes;
  };
  const Padding padding{descriptor.take_flag("same"), descriptor.take_flag("valid"),
                        per_axis("trail", -kLargestSize), per_axis("outpad", 0)};
  if (int{padding.same} + int{padding.valid} + int{!padding.trailing.empty()} > 1) {
    throw InputError("give only one of same, valid and trail");
  }
  if (!padding.output.empty() && (!transposed || padding.same)) {
    throw InputError("outpad is for deconv, and cannot go with same");
  }
  return padding;
}

// Rounded up, but no window starts after the image.
Index ceil_output_size(const Axis& axis, Index trailing) {
  const Index rounded_up = output_size(axis, trailing + axis.stride - 1, false);
  return (rounded_up - 1) * axis.stride >= axis.in + axis.pad ? rounded_up - 1 : rounded_up;
}

Axis parse_axis(const Fields& fields, char letter, const Padding& padding, std::size_t index,
                const ConvShape& shape) {
  Axis axis{.in = fields.require({'i', letter}),
            .out = fields.get({'o', letter}, 0),
            .kernel = fields.require({'k', letter}),
            .stride = fields.get({'s', letter}, 1),
            .pad = fields.get({'p', letter}, 0),
            .dilation = fields.get({'d', letter}, 0) + 1};
  if (axis.extent() > kLargestSize) throw InputError("the dilated kernel is too large");
  const bool has_output = fields.has({'o', letter});
  const bool has_pad = fields.has({'p', letter});
  if ((has_output && padding.sets_output() && !padding.ceil) ||
      (has_pad && (padding.same || padding.valid))) {
    throw InputError(fmt::format("{}{} conflicts with a padding attribute, which sets it",
                                 has_output ? 'o' : 'p', letter));
  }
  if (padding.same) {
    axis.out = shape.transposed ? axis.in * axis.stride : (axis.in + axis.stride - 1) / axis.stride;
    axis.pad = std::max<Index>(shape.total_padding(axis), 0) / 2;
  } else if (!has_output) {
    const Index trailing = padding.trailing.empty() ? axis.pad : padding.trailing[index];
    const Index extra = padding.output.empty() ? 0 : padding.output[index];
    axis.out = padding.ceil ? ceil_output_size(axis, trailing)
                            : output_size(axis, trailing, shape.transposed) + extra;
  } else if (!has_pad && !padding.ceil) {
    axis.pad = shape.total_padding(axis) / 2;
  }
  if (axis.out < 1) {
    throw InputError(fmt::format("the kernel and padding leave no output along {}", letter));
  }
  if (axis.out > kLargestSize || std::abs(shape.total_padding(axis)) > kLargestSize) {
    throw InputError(fmt::format("the output or padding along {} is too large", letter));
  }
  return axis;
}

std::string axis_text(const Axis& axis, char letter) {
  std::string text = fmt::format("_i{0}{1}o{0}{2}k{0}{3}", letter, axis.in, axis.out, axis.kernel);
  if (axis.stride != 1) text += fmt::format("s{}{}", letter, axis.stride);
  if (axis.dilation != 1) text += fmt::format("d{}{}", letter, axis.dilation - 1);
  return text + fmt::format("p{}{}", letter, axis.pad);
}

// Returns the padding as it was given.
Padding parse_axes(const Fields& fields, Descriptor& descriptor, bool ceil, ConvShape& shape) {
  const std::string sources = axis_sources(fields);
  shape.rank = static_cast<int>(sources.size());
  Padding padding = parse_padding(descriptor, shape.rank, shape.transposed);
  if (ceil && padding.same) throw InputError("give either ceil or same");
  padding.ceil = ceil;
  const std::array axes{&shape.d, &shape.h, &shape.w};
  for (std::size_t i = 0; i < sources.size(); ++i) {
    *axes[3 - sources.size() + i] = parse_axis(fields, sources[i], padding, i, shape);
  }
  return padding;
}

}  // namespace

Index output_size(const Axis& axis, Index trailing, bool transposed) {
  if (transposed) return (axis.in - 1) * axis.stride + axis.extent() - axis.pad - trailing;
  const Index room = axis.in + axis.pad + trailing - axis.extent();
  return room < 0 ? 0 : room / axis.stride + 1;
}

ConvShape parse_conv(Descriptor& descriptor, bool transposed) {
  const Fields fields(descriptor.body());
  ConvShape shape{.transposed = transposed,
                  .batch = fields.get("mb", 2),
                  .groups = fields.get("g", 1),
                  .in_channels = fields.require("ic"),
                  .out_channels = fields.require("oc"),
                  .epilogue = Epilogue::parse(descriptor)};
  if (shape.in_channels % shape.groups != 0 || shape.out_channels % shape.groups != 0) {
    throw InputError(fmt::format("ic{} and oc{} must both divide by the {} groups",
                                 shape.in_channels, shape.out_channels, shape.groups));
  }
  parse_axes(fields, descriptor, false, shape);
  return shape;
}

PoolShape parse_pooling(Descriptor& descriptor) {
  Fields fields(descriptor.body());
  if (fields.has("g") || fields.has("oc")) throw InputError("pooling has no g or oc");
  if (descriptor.take_flag("global")) fields.span_inputs();
  PoolShape shape{{.batch = fields.get("mb", 2),
                   .in_channels = fields.require("ic"),
                   .out_channels = fields.require("ic")}};
  const Padding padding = parse_axes(fields, descriptor, descriptor.take_flag("ceil"), shape);
  for (int i = 3 - shape.rank; i < 3 && padding.ceil; ++i) {
    const Axis axis = shape.axes().at(i);
    const Index trailing =
        padding.trailing.empty() ? axis.pad : padding.trailing[i - 3 + shape.rank];
    shape.overhang.at(i) = std::max<Index>(shape.trailing_pad(axis) - trailing, 0);
    if (shape.overhang.at(i) >= axis.extent())
      throw InputError("the last window lies wholly past the padding");
  }
  return shape;
}

InnerProduct parse_inner_product(std::string_view body) {
  const Fields fields(body);
  fields.allow_only({"mb", "ic", "oc", "id", "ih", "iw"}, "an inner product");
  std::vector<Index> inputs{fields.require("ic")};
  if (fields.has("id") || fields.has("ih") || fields.has("iw")) {
    for (const char letter : axis_sources(fields)) inputs.push_back(fields.require({'i', letter}));
  }
  if (product(inputs) > kLargestSize)
    throw InputError(fmt::format("an inner product has at most {} inputs", kLargestSize));
  return {fields.get("mb", 2), product(inputs), fields.require("oc")};
}

std::string conv_text(const ConvShape& shape) {
  return fmt::format(
      "{}mb{}ic{}oc{}{}{}", shape.groups == 1 ? "" : fmt::format("g{}", shape.groups), shape.batch,
      shape.in_channels, shape.out_channels, axes_text(shape), shape.epilogue.text());
}

std::string axes_text(const ConvShape& shape) {
  std::string text;
  const auto axes = shape.axes();
  const int first = 3 - shape.rank;
  const bool all_alike = std::count(axes.begin() + first, axes.end(), shape.w) == shape.rank;
  for (int i = first; i < (all_alike ? first + 1 : 3); ++i)
    text += axis_text(axes[i], kAxisLetters[i]);
  return text;
}

}  // namespace kg
