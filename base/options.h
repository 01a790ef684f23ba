// Declaring a command line. CLI11 parses it, and stays behind this header because it takes seconds
// to compile in each file that includes it.
#pragma once
#include <functional>
#include <memory>
#include <string>

namespace CLI {
class App;
class Option;
}  // namespace CLI

namespace kg {

// Each call adds a rule to one option, and returns that option.
class Option {
 public:
  explicit Option(CLI::Option* option) : option_(option) {}

  Option required() const;
  // What the help calls its value.
  Option shown_as(const std::string& value_name) const;
  // For int, Index and double. Both ends are allowed.
  template <class Number>
  Option between(Number lowest, Number highest) const;
  Option not_empty() const;
  Option existing_folder() const;
  Option comma_separated() const;
  Option at_most_once() const;
  Option excludes(Option other) const;
  Option needs(Option other) const;

 private:
  CLI::Option* option_;
};

// Those of one command. A name without dashes is positional. Variables must outlive the parsing.
class Options {
 public:
  explicit Options(CLI::App& app) : app_(&app) {}

  Option flag(const std::string& name, bool& is_given, const std::string& help) const;
  // For numbers, strings and paths, and for vectors and optionals of those. A vector takes one
  // value each time that its option is given or, if it is positional, all that are left.
  template <class Value>
  Option value(const std::string& name, Value& variable, const std::string& help) const;
  // Calls `read` each time that it is given. That may throw InputError.
  Option custom(const std::string& name, const std::function<void(const std::string&)>& read,
                const std::string& help) const;
  // Accepts whatever follows the command.
  void ignore_the_rest() const;

  // Makes it, unless it is there already.
  Options subcommand(const std::string& name, const std::string& help) const;
  void require_subcommand() const;
  // Whether the line that was parsed names this command.
  bool is_named() const;

 private:
  CLI::App* app_;
};

class CommandLine {
 public:
  struct Description {
    std::string program, summary, footer, version;
  };

  explicit CommandLine(const Description& description);
  CommandLine(const CommandLine&) = delete;
  CommandLine& operator=(const CommandLine&) = delete;
  ~CommandLine();

  Options options() const { return Options(*app_); }
  // False once it has printed the help or the version. Throws InputError.
  bool parse(int argc, char** argv) const;

 private:
  std::unique_ptr<CLI::App> app_;
};

}  // namespace kg
