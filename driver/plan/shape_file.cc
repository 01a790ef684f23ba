#include "driver/plan/shape_file.h"

#include <fmt/format.h>

#include <algorithm>

#include <kernelgate/descriptor.h>
#include <kernelgate/error.h>

#include "base/file.h"
#include "driver/plan/benchdnn_options.h"

namespace kg {
namespace {

constexpr std::uintmax_t kLargestShapeFile = 16U << 20U;
constexpr std::size_t kMostShapes = 200'000;
constexpr std::size_t kDeepestInclude = 32;
constexpr int kMostIncludes = 10'000;

struct Token {
  std::string text;
  int line;
};

// The white space that `text` starts with, if any. That includes a no-break space, as pasted from
// a page, and the byte-order mark of a file that was appended to another.
std::string_view leading_blank(std::string_view text) {
  for (const std::string_view blank :
       {"\r\n", "\n", "\r", " ", "\t", "\f", "\v", "\xC2\xA0", "\xEF\xBB\xBF"}) {
    if (text.front() == blank.front() && text.starts_with(blank)) return blank;
  }
  return {};
}

bool is_line_end(char c) { return c == '\r' || c == '\n'; }

bool ends_token(std::string_view rest, bool quoted) {
  return quoted ? is_line_end(rest.front()) : !leading_blank(rest).empty();
}

std::vector<Token> tokens_of(std::string_view text) {
  std::vector<Token> tokens;
  bool joining = false;
  for (int line = 1; !text.empty();) {
    if (const std::string_view blank = leading_blank(text); !blank.empty()) {
      if (is_line_end(blank.front())) ++line;
      text.remove_prefix(blank.size());
      continue;
    }
    std::size_t end = 0;
    if (text.front() == '#') {
      end = std::min(text.find_first_of("\r\n"), text.size());
    } else {
      for (bool quoted = false; end < text.size() && !ends_token(text.substr(end), quoted); ++end) {
        quoted = quoted != (text[end] == '"');
      }
      if (!joining) tokens.push_back({"", line});
      joining = text[end - 1] == '\\';
      tokens.back().text += text.substr(0, joining ? end - 1 : end);
    }
    text.remove_prefix(end);
  }
  std::erase_if(tokens, [](const Token& token) { return token.text.empty(); });
  return tokens;
}

class Reader {
 public:
  explicit Reader(std::string_view op) : options_(op) {}

  void read(std::string_view text, const std::filesystem::path& path) {
    std::error_code is_a_pipe;
    open_.push_back(std::filesystem::weakly_canonical(path, is_a_pipe));
    for (const Token& token : tokens_of(text)) {
      const std::string origin = fmt::format("{}:{}", path.string(), token.line);
      if (token.text.starts_with("--")) {
        read_option(std::string_view(token.text).substr(2), path, origin);
      } else {
        add_shapes(token.text, origin);
      }
    }
    open_.pop_back();
  }

  ShapeList list;

 private:
  void add_shapes(const std::string& descriptor, const std::string& origin) {
    for (ShapeLine& shape : options_.shapes_for(descriptor, origin, list.notes)) {
      if (list.shapes.size() >= kMostShapes)
        throw InputError(fmt::format("{}: more than {} shapes", origin, kMostShapes));
      list.shapes.push_back(std::move(shape));
    }
  }

  void read_option(std::string_view option, const std::filesystem::path& path,
                   const std::string& origin) {
    const std::size_t equals = std::min(option.find('='), option.size());
    const std::string name = lower_case(option.substr(0, equals));
    std::string_view value = option.substr(std::min(equals + 1, option.size()));
    if (value.size() > 1 && value.front() == '"' && value.back() == '"')
      value = value.substr(1, value.size() - 2);

    if (name == "batch") return include(path.parent_path() / value, origin);
    if (options_.set(name, lower_case(value), origin)) return;
    if (is_harmless_option(name, lower_case(value))) {
      list.ignored_options.insert("--" + name);
    } else {
      throw InputError(
          fmt::format("{}: --{} is unknown, or would change the mathematics", origin, option));
    }
  }

  void include(const std::filesystem::path& file, const std::string& origin) {
    std::string text;
    try {
      text = read_text(file, kLargestShapeFile);
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}: {}", origin, error.what()));
    }
    if (std::ranges::count(open_, std::filesystem::weakly_canonical(file)) != 0) {
      throw InputError(
          fmt::format("{}: include cycle: {} is already being read", origin, file.string()));
    }
    included_bytes_ += text.size();
    if (open_.size() >= kDeepestInclude || ++includes_ > kMostIncludes ||
        included_bytes_ > kLargestShapeFile) {
      throw InputError(fmt::format("{}: includes are limited to {} deep, {} in all and {} MiB",
                                   origin, kDeepestInclude, kMostIncludes,
                                   kLargestShapeFile >> 20U));
    }
    read(text, file);
  }

  std::vector<std::filesystem::path> open_;
  BenchdnnOptions options_;
  int includes_ = 0;
  std::uintmax_t included_bytes_ = 0;
};

}  // namespace

ShapeList read_shape_text(std::string_view text, const std::filesystem::path& path,
                          std::string_view op) {
  Reader reader(op);
  reader.read(text, path);
  return std::move(reader.list);
}

ShapeList read_shape_file(const std::filesystem::path& path, std::string_view op) {
  return read_shape_text(read_text(path, kLargestShapeFile), path, op);
}

}  // namespace kg
