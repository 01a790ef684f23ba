#include "driver/plan/benchdnn_options.h"

#include <fmt/format.h>

#include <algorithm>

#include <kernelgate/descriptor.h>
#include <kernelgate/error.h>

namespace kg {
namespace {

constexpr std::string_view kLetters = "abcdefghijklmnopqrstuvwxyz";

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

bool all_among(std::string_view list, std::initializer_list<std::string_view> words) {
  return std::ranges::all_of(split(list, ','), [&](auto word) { return is_one_of(word, words); });
}

std::string_view pooling_attribute(std::string_view algorithm) {
  if (is_one_of(algorithm, {"max", "pooling_max"})) return ",max";
  if (is_one_of(algorithm, {"avg_np", "pooling_avg_exclude_padding"})) return ",avg";
  return is_one_of(algorithm, {"avg_p", "pooling_avg_include_padding"}) ? ",avg_pad" : "";
}

// The ops that read a driver's descriptors; empty if `name` is no driver of theirs.
std::string_view ops_of_driver(std::string_view name) {
  if (is_one_of(name, {"conv", "deconv", "matmul", "pool", "softmax"})) return name;
  if (name == "ip") return "matmul";
  return name == "lnorm" ? "layer_norm rms_norm" : "";
}

// Up to its first attribute or its name.
std::string body_of(const std::string& descriptor) {
  const std::string lower = lower_case(descriptor);
  return lower.substr(0, lower.find_first_of(",n"));
}

bool has_attribute(const std::string& descriptor, std::string_view key) {
  const std::string lower = lower_case(descriptor);
  return lower.substr(0, lower.find('"')).contains(fmt::format(",{}", key));
}

// Of a field that is given twice, benchdnn takes the last.
std::string without_overridden_fields(const std::string& descriptor) {
  const std::string body = body_of(descriptor);
  std::vector<std::pair<std::string, std::string>> fields;  // Keys, and what follows each.
  for (std::size_t start = 0; start < body.size();) {
    const std::size_t digits = std::min(body.find_first_not_of(kLetters, start), body.size());
    const std::size_t end = std::min(body.find_first_of(kLetters, digits), body.size());
    const std::string key = body.substr(start, digits - start);
    std::erase_if(fields, [&](const auto& field) { return field.first == key; });
    fields.emplace_back(key, body.substr(digits, end - digits));
    start = end;
  }
  std::string kept;
  for (const auto& [key, value] : fields) kept += key + value;
  return kept.size() == body.size() ? descriptor : kept + descriptor.substr(body.size());
}

}  // namespace

bool BenchdnnOptions::set(std::string_view name, std::string_view value,
                          const std::string& origin) {
  if (name == "dir") return set_directions(value);
  if (name == "alg") return set_algorithms(value);
  const std::vector<std::string_view> values = split(value, ',');
  if (name == "reset") {
    *this = BenchdnnOptions(op_);
  } else if (name == "mb") {
    batches_.clear();
    for (const std::string_view batch : values)
      batches_.push_back(parse_integer(batch, origin + ": --mb", 0));
  } else if (const std::string_view ops = ops_of_driver(name); !ops.empty()) {
    if (!op_.empty() && std::ranges::count(split(ops, ' '), op_) == 0)
      throw InputError(fmt::format("{}: this file is for --{}, and --op is {}", origin, name, op_));
  } else if (name == "axis" && op_ == "softmax") {
    axes_.assign(values.begin(), values.end());
  } else if (name == "bia-dt" || name == "bia_dt") {
    bias_by_type_.clear();
    for (const std::string_view type : values)
      bias_by_type_.insert(!type.empty() && type != "undef");
  } else if (name == "bia_mask") {
    bias_masks_.clear();
    for (const std::string_view mask : values)
      bias_masks_.push_back(parse_integer(mask, origin + ": --bia_mask", 0));
  } else {
    return false;
  }
  return true;
}

bool BenchdnnOptions::set_directions(std::string_view value) {
  if (!all_among(value, {"fwd_b", "fwd_d", "fwd_i"})) return false;
  bias_by_direction_.clear();
  for (const std::string_view direction : split(value, ','))
    bias_by_direction_.insert(direction == "fwd_b");
  return true;
}

bool BenchdnnOptions::set_algorithms(std::string_view value) {
  std::vector<std::string> poolings;
  for (const std::string_view algorithm : split(value, ',')) {
    if (poolings.emplace_back(pooling_attribute(algorithm)).empty()) return false;
  }
  poolings_ = std::move(poolings);
  return true;
}

std::vector<std::string> BenchdnnOptions::bias_attributes(const std::string& descriptor,
                                                          const std::string& origin) const {
  const bool with = bias_by_direction_.contains(true) || bias_by_type_.contains(true);
  const bool without = bias_by_direction_.contains(false) && bias_by_type_.contains(false);
  if (!with || has_attribute(descriptor, "bias")) return {""};
  // A mask has a bit for each dimension of the output along which the bias varies.
  const std::string body = body_of(descriptor);
  const auto last = std::min<Index>(std::ranges::count(split(body, ':').front(), 'x'), 32);
  if (!bias_masks_.empty() && std::ranges::count(bias_masks_, Index{1} << last) == 0) {
    throw InputError(fmt::format("{}: a bias has one value for each column, which is --bia_mask={}",
                                 origin, Index{1} << last));
  }
  if (without) return {"", ",bias"};
  return {",bias"};
}

std::vector<std::string> BenchdnnOptions::axis_attributes(const std::string& descriptor,
                                                          std::set<std::string>& notes) const {
  const auto rank = std::ranges::count(body_of(descriptor), 'x') + 1;
  if (has_attribute(descriptor, "axis") || (axes_.empty() && rank <= 2)) return {""};
  if (axes_.empty()) {
    notes.insert("softmax is along axis 1, as in benchdnn; put --axis=-1 first for the last axis");
    return {",axis=1"};
  }
  std::vector<std::string> attributes;
  attributes.reserve(axes_.size());
  for (const std::string& axis : axes_) attributes.push_back(",axis=" + axis);
  return attributes;
}

std::vector<ShapeLine> BenchdnnOptions::shapes_for(const std::string& descriptor,
                                                   const std::string& origin,
                                                   std::set<std::string>& notes) const {
  std::vector<std::string> attributes = poolings_;
  if (op_ == "softmax") attributes = axis_attributes(descriptor, notes);
  if (is_one_of(op_, {"matmul", "conv", "deconv"}))
    attributes = bias_attributes(descriptor, origin);
  const std::string fields = op_ == "pool" ? without_overridden_fields(descriptor) : descriptor;
  if (fields != descriptor) notes.insert("of a field that is given twice, the last counts");

  std::vector<ShapeLine> shapes;
  for (const Index batch : batches_) {
    std::string text = fields;
    // Outside a file, a softmax of two sizes has no batch to replace.
    if (op_ == "softmax" && batch != 0 && std::ranges::count(body_of(text), 'x') == 1)
      text.replace(0, body_of(text).find('x'), std::to_string(batch));
    for (const std::string& attribute : attributes)
      shapes.push_back({attribute.empty() ? text : with_attribute(text, attribute), batch, origin});
  }
  return shapes;
}

bool is_harmless_option(std::string_view name, std::string_view value) {
  if (name == "alg")
    return all_among(value, {"direct", "wino", "auto", "softmax", "softmax_accurate"});
  if (name == "attr-post-ops" || name == "attr-dropout") return value.empty();
  constexpr std::string_view kOthers =
      "cfg engine mode mode-modifier inplace strides verbose runtime_dims_masks attr-scales "
      "attr-zero-points attr-fpmath attr-acc-mode attr-scratchpad attr-deterministic "
      "attr-rounding-mode allow-enum-tags-only canonical fast-ref max-ms-per-prb fix-times-per-prb "
      "perf-template cold-cache cpu-isa-hints ctx-init ctx-exe memory-kind match";
  return name.ends_with("tag") || name.ends_with("dt") || name.ends_with("impl") ||
         std::ranges::count(split(kOthers, ' '), name) != 0;
}

}  // namespace kg
