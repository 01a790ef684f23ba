// Structs to and from JSON. A struct lists its keys once, for both directions:
//
//   template <class Io, Is<Point> P> void fields(Io& io, P& point) {
//     io.required("x", point.x);
//     io.optional("label", point.label);  // Left out when it has its default.
//   }
#pragma once
#include <concepts>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <kernelgate/descriptor.h>
#include <kernelgate/names.h>

namespace kg {

template <class T, class Plain>
concept Is = std::same_as<std::remove_const_t<T>, Plain>;

// With U+FFFD for each byte that is not UTF-8.
std::string valid_utf8(std::string_view text);

class JsonWriter {
 public:
  // With `line_per_item`, each item of a top-level key's list gets a line of its own.
  explicit JsonWriter(bool line_per_item);
  JsonWriter(const JsonWriter&) = delete;
  JsonWriter& operator=(const JsonWriter&) = delete;
  ~JsonWriter();

  std::string text() const;

  template <class T>
  void required(std::string_view key, const T& value) {
    write(key);
    write(value);
  }
  template <class T>
  void optional(std::string_view key, const T& value, const T& otherwise = {}) {
    if (value != otherwise) required(key, value);
  }
  // For other programs; not read back.
  template <class T>
  void derived(std::string_view key, const T& value) {
    required(key, value);
  }

  // Bytes that are not UTF-8 become U+FFFD, and numbers that are not finite become null.
  void write(std::string_view text);
  void write(const std::string& text) { write(std::string_view(text)); }
  void write(double number);
  void write(Index number);
  void write(int number) { write(Index{number}); }
  void write(bool flag);
  void write(std::nullopt_t);
  template <class T>
  void write(const std::optional<T>& value) {
    value ? write(*value) : write(std::nullopt);
  }
  template <class T>
  void write(const std::vector<T>& items) {
    open('[');
    for (const T& item : items) write(item);
    close(']');
  }
  template <class T>
  void write(const T& value) {
    if constexpr (Named<T>) {
      write(name_of(value));
    } else {
      open('{');
      fields(*this, value);
      close('}');
    }
  }

 private:
  void open(char bracket);
  void close(char bracket);

  struct State;
  std::unique_ptr<State> state_;
};

// Throws InputError as "source:line: cause".
class JsonReader {
 public:
  JsonReader(std::string text, std::string source);
  JsonReader(const JsonReader&) = delete;
  JsonReader& operator=(const JsonReader&) = delete;
  ~JsonReader();

  template <class T>
  void required(std::string_view key, T& value) {
    if (!visit(key, value)) fail("the key \"" + std::string(key) + "\" is missing");
  }
  template <class T>
  void optional(std::string_view key, T& value, const T& otherwise = T()) {
    if (!visit(key, value)) value = otherwise;
  }
  template <class T>
  void derived(std::string_view, const T&) {}
  bool has(std::string_view key);
  bool has_number(std::string_view key);
  // Google Benchmark writes NaN and Infinity bare. They are refused unless this is called.
  void allow_non_finite();

  // At the line of the key last read.
  [[noreturn]] void fail(const std::string& cause) const;
  // At the line of an object in the list under `key`.
  [[noreturn]] void fail_at(std::string_view key, std::size_t index, const std::string& cause);

  void read(std::string& text);
  void read(double& number);
  void read(Index& number);
  void read(int& number);
  void read(bool& flag);
  template <class T>
  void read(std::optional<T>& value) {
    is_null() ? value.reset() : read(value.emplace());
  }
  template <class T>
  void read(std::vector<T>& items) {
    items.resize(list_size());
    for (std::size_t i = 0; i < items.size(); ++i) {
      enter(i);
      read(items[i]);
      leave();
    }
  }
  template <class T>
  void read(T& value) {
    if constexpr (Named<T>) {
      std::string name;
      read(name);
      const std::optional<T> known = from_name<T>(lower_case(name));
      if (!known) fail("unknown value \"" + name + "\"");
      value = *known;
    } else {
      fields(*this, value);
    }
  }

 private:
  template <class T>
  bool visit(std::string_view key, T& value) {
    if (!enter(key)) return false;
    read(value);
    leave();
    return true;
  }
  bool enter(std::string_view key);
  void enter(std::size_t index);
  void leave();
  bool is_null() const;
  std::size_t list_size() const;

  struct State;
  std::unique_ptr<State> state_;
};

template <class T>
std::string to_json(const T& value, bool line_per_item = false) {
  JsonWriter writer(line_per_item);
  writer.write(value);
  return writer.text();
}

template <class T>
T from_json(std::string text, std::string source) {
  JsonReader reader(std::move(text), std::move(source));
  T value{};
  reader.read(value);
  return value;
}

}  // namespace kg
