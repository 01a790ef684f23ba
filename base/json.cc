#include "base/json.h"

#include <fmt/format.h>
#include <rapidjson/document.h>
#include <rapidjson/error/en.h>
#include <rapidjson/memorystream.h>
#include <rapidjson/writer.h>

#include <algorithm>
#include <cmath>
#include <span>

#include <kernelgate/error.h>

namespace kg {
std::string valid_utf8(std::string_view text) {
  if (std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; })) return std::string(text);
  std::string valid;
  while (!text.empty()) {
    rapidjson::MemoryStream stream(text.data(), text.size());
    unsigned code_point = 0;
    const bool good = rapidjson::UTF8<>::Decode(stream, &code_point);
    valid += good ? text.substr(0, stream.Tell()) : "\xEF\xBF\xBD";
    text.remove_prefix(good ? stream.Tell() : 1);
  }
  return valid;
}

struct JsonWriter::State {
  rapidjson::StringBuffer buffer;
  rapidjson::Writer<rapidjson::StringBuffer> writer{buffer};
  bool line_per_item = false;
  std::string open_brackets;
  std::vector<std::size_t> line_starts;

  bool in_top_list() const { return line_per_item && open_brackets == "{["; }
};

JsonWriter::JsonWriter(bool line_per_item) : state_(std::make_unique<State>()) {
  state_->line_per_item = line_per_item;
}
JsonWriter::~JsonWriter() = default;

std::string JsonWriter::text() const {
  const std::string_view compact(state_->buffer.GetString(), state_->buffer.GetSize());
  std::string text;
  std::size_t copied = 0;
  for (const std::size_t start : state_->line_starts) {
    text.append(compact, copied, start - copied).push_back('\n');
    copied = start;
  }
  return text.append(compact, copied) + '\n';
}

void JsonWriter::write(std::string_view text) {
  const std::string valid = valid_utf8(text);
  state_->writer.String(valid.data(), static_cast<rapidjson::SizeType>(valid.size()));
}

void JsonWriter::write(double number) {
  if (!std::isfinite(number)) return write(std::nullopt);
  // The shortest text that reads back the same, which RapidJSON's own is not always.
  const std::string text = fmt::format("{}", number);
  state_->writer.RawValue(text.data(), text.size(), rapidjson::kNumberType);
}

void JsonWriter::write(Index number) { state_->writer.Int64(number); }
void JsonWriter::write(bool flag) { state_->writer.Bool(flag); }
void JsonWriter::write(std::nullopt_t) { state_->writer.Null(); }

void JsonWriter::open(char bracket) {
  bracket == '{' ? state_->writer.StartObject() : state_->writer.StartArray();
  if (state_->in_top_list()) state_->line_starts.push_back(state_->buffer.GetSize() - 1);
  state_->open_brackets.push_back(bracket);
}

void JsonWriter::close(char bracket) {
  const std::size_t size = state_->buffer.GetSize();
  if (state_->in_top_list() && state_->buffer.GetString()[size - 1] == '}') {
    state_->line_starts.push_back(size);
  }
  state_->open_brackets.pop_back();
  bracket == '}' ? state_->writer.EndObject() : state_->writer.EndArray();
}

constexpr int kDeepest = 64;

// In place, so that keys are read in any letter case. False if the value has more than `levels`.
static bool lower_keys(rapidjson::Value& value, int levels) {
  if (!value.IsArray() && !value.IsObject()) return true;
  if (levels == 0) return false;
  if (value.IsArray())
    return std::all_of(value.Begin(), value.End(),
                       [&](auto& item) { return lower_keys(item, levels - 1); });
  return std::all_of(value.MemberBegin(), value.MemberEnd(), [&](auto& member) {
    for (char& letter :
         std::span(const_cast<char*>(member.name.GetString()), member.name.GetStringLength())) {
      if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
    }
    return lower_keys(member.value, levels - 1);
  });
}

struct JsonReader::State {
  std::string text, source;
  // Parsed in place, so that the address of a key gives its line.
  std::string parsed;
  rapidjson::Document document;
  std::vector<const rapidjson::Value*> path;
  std::size_t offset = 0;
  std::string_view key;
  bool non_finite = false;

  const rapidjson::Value& current() const { return *path.back(); }
  void locate(const rapidjson::Value& name) {
    key = name.GetString();
    offset = name.GetString() - parsed.data();
  }
};

JsonReader::JsonReader(std::string text, std::string source) : state_(std::make_unique<State>()) {
  state_->parsed = text;
  state_->text = std::move(text);
  state_->source = std::move(source);
  // Iterative, so that no depth of nesting can exhaust the stack.
  constexpr unsigned kFlags = rapidjson::kParseIterativeFlag | rapidjson::kParseNanAndInfFlag |
                              rapidjson::kParseFullPrecisionFlag;
  if (state_->document.ParseInsitu<kFlags>(state_->parsed.data()).HasParseError()) {
    const std::string& all = state_->text;
    state_->offset = state_->document.GetErrorOffset();
    if (all.compare(state_->offset, 7, "<<<<<<<") == 0) fail("unresolved merge conflict");
    if (all.find_first_not_of(" \t\r\n", state_->offset) == std::string::npos) {
      fail("the file is truncated: it ends before the JSON does");
    }
    fail(fmt::format("damaged or truncated JSON: {}",
                     rapidjson::GetParseError_En(state_->document.GetParseError())));
  }
  if (!lower_keys(state_->document, kDeepest))
    fail(fmt::format("it nests deeper than {}", kDeepest));
  state_->path.push_back(&state_->document);
}
JsonReader::~JsonReader() = default;

bool JsonReader::has(std::string_view key) {
  if (!state_->current().IsObject() || !enter(key)) return false;
  leave();
  return true;
}

bool JsonReader::has_number(std::string_view key) {
  if (!state_->current().IsObject() || !enter(key)) return false;
  const bool is_number = state_->current().IsNumber();
  leave();
  return is_number;
}

void JsonReader::allow_non_finite() { state_->non_finite = true; }

void JsonReader::fail(const std::string& cause) const {
  const auto line =
      1 + std::ranges::count(std::string_view(state_->text).substr(0, state_->offset), '\n');
  throw InputError(fmt::format("{}:{}: {}", state_->source, line, cause));
}

void JsonReader::fail_at(std::string_view key, std::size_t index, const std::string& cause) {
  enter(key);
  enter(index);
  state_->locate(state_->current().MemberBegin()->name);
  fail(cause);
}

void JsonReader::read(std::string& text) {
  if (!state_->current().IsString()) fail(fmt::format("\"{}\" must be text", state_->key));
  text.assign(state_->current().GetString(), state_->current().GetStringLength());
}

void JsonReader::read(double& number) {
  if (!state_->current().IsNumber()) fail(fmt::format("\"{}\" must be a number", state_->key));
  number = state_->current().GetDouble();
  if (!std::isfinite(number) && !state_->non_finite)
    fail(fmt::format("\"{}\" must be finite", state_->key));
}

void JsonReader::read(Index& number) {
  if (!state_->current().IsInt64()) fail(fmt::format("\"{}\" must be a whole number", state_->key));
  number = state_->current().GetInt64();
}

void JsonReader::read(int& number) {
  if (!state_->current().IsInt()) fail(fmt::format("\"{}\" must be a whole number", state_->key));
  number = state_->current().GetInt();
}

void JsonReader::read(bool& flag) {
  if (!state_->current().IsBool()) fail(fmt::format("\"{}\" must be true or false", state_->key));
  flag = state_->current().GetBool();
}

bool JsonReader::enter(std::string_view key) {
  const rapidjson::Value& object = state_->current();
  if (!object.IsObject()) fail(fmt::format("expected an object with the key \"{}\"", key));
  const auto member =
      object.FindMember(rapidjson::Value(rapidjson::StringRef(key.data(), key.size())));
  if (member == object.MemberEnd()) {
    if (!object.ObjectEmpty()) state_->locate(object.MemberBegin()->name);
    return false;
  }
  state_->locate(member->name);
  state_->path.push_back(&member->value);
  return true;
}

void JsonReader::enter(std::size_t index) {
  state_->path.push_back(&state_->current()[static_cast<rapidjson::SizeType>(index)]);
}

void JsonReader::leave() { state_->path.pop_back(); }
bool JsonReader::is_null() const { return state_->current().IsNull(); }

std::size_t JsonReader::list_size() const {
  if (!state_->current().IsArray()) fail(fmt::format("\"{}\" must be a list", state_->key));
  return state_->current().Size();
}

}  // namespace kg
