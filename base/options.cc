#include "base/options.h"

#include <CLI/CLI.hpp>

#include <filesystem>
#include <optional>
#include <vector>

#include <kernelgate/error.h>
#include <kernelgate/format.h>

namespace kg {
namespace {

using Path = std::filesystem::path;
using Texts = std::vector<std::string>;

template <class Value>
CLI::Option* add(CLI::App& app, const std::string& name, Value& variable, const std::string& help) {
  return app.add_option(name, variable, help);
}

template <class Value>
CLI::Option* add(CLI::App& app, const std::string& name, std::optional<Value>& variable,
                 const std::string& help) {
  return app.add_option_function<Value>(name, [&](const Value& value) { variable = value; }, help);
}

// Through a string, since CLI11 would read a path with a stream, which stops at a space.
CLI::Option* add(CLI::App& app, const std::string& name, Path& path, const std::string& help) {
  const auto assign = [&path](const std::string& text) { path = text; };
  return app.add_option_function<std::string>(name, assign, help)->type_name("PATH");
}

CLI::Option* add(CLI::App& app, const std::string& name, Texts& texts, const std::string& help) {
  return app.add_option(name, texts, help)->allow_extra_args(!name.starts_with('-'));
}

CLI::Option* add(CLI::App& app, const std::string& name, std::vector<Path>& paths,
                 const std::string& help) {
  const auto assign = [&paths](const Texts& texts) { paths.assign(texts.begin(), texts.end()); };
  return app.add_option_function<Texts>(name, assign, help)
      ->type_name("PATH")
      ->allow_extra_args(!name.starts_with('-'));
}

}  // namespace

Option Option::required() const { return Option(option_->required()); }

Option Option::shown_as(const std::string& value_name) const {
  return Option(option_->type_name(value_name));
}

template <class Number>
Option Option::between(Number lowest, Number highest) const {
  return Option(option_->check(CLI::Range(lowest, highest)));
}

template Option Option::between(int, int) const;
template Option Option::between(Index, Index) const;
template Option Option::between(double, double) const;

Option Option::not_empty() const {
  const auto objection = [](const std::string& text) { return text.empty() ? "is empty" : ""; };
  return Option(option_->check(objection));
}

Option Option::existing_folder() const { return Option(option_->check(CLI::ExistingDirectory)); }

Option Option::comma_separated() const { return Option(option_->delimiter(',')); }

Option Option::at_most_once() const {
  return Option(option_->expected(1)->multi_option_policy(CLI::MultiOptionPolicy::Throw));
}

Option Option::excludes(Option other) const { return Option(option_->excludes(other.option_)); }

Option Option::needs(Option other) const { return Option(option_->needs(other.option_)); }

Option Options::flag(const std::string& name, bool& is_given, const std::string& help) const {
  return Option(app_->add_flag(name, is_given, help));
}

template <class Value>
Option Options::value(const std::string& name, Value& variable, const std::string& help) const {
  return Option(add(*app_, name, variable, help));
}

template Option Options::value(const std::string&, int&, const std::string&) const;
template Option Options::value(const std::string&, Index&, const std::string&) const;
template Option Options::value(const std::string&, double&, const std::string&) const;
template Option Options::value(const std::string&, std::string&, const std::string&) const;
template Option Options::value(const std::string&, Path&, const std::string&) const;
template Option Options::value(const std::string&, Texts&, const std::string&) const;
template Option Options::value(const std::string&, std::vector<Path>&, const std::string&) const;
template Option Options::value(const std::string&, std::optional<int>&, const std::string&) const;
template Option Options::value(const std::string&, std::optional<double>&,
                               const std::string&) const;
template Option Options::value(const std::string&, std::optional<std::string>&,
                               const std::string&) const;

Option Options::custom(const std::string& name, const std::function<void(const std::string&)>& read,
                       const std::string& help) const {
  const auto read_each = [read](const Texts& texts) { std::ranges::for_each(texts, read); };
  return Option(app_->add_option_function<Texts>(name, read_each, help)->allow_extra_args(false));
}

void Options::ignore_the_rest() const { app_->allow_extras(); }

Options Options::subcommand(const std::string& name, const std::string& help) const {
  const auto is_it = [&](const CLI::App* command) { return command->get_name() == name; };
  const std::vector<CLI::App*> existing = app_->get_subcommands(is_it);
  return Options(existing.empty() ? *app_->add_subcommand(name, help) : *existing.front());
}

void Options::require_subcommand() const { app_->require_subcommand(1); }

bool Options::is_named() const { return app_->parsed(); }

CommandLine::CommandLine(const Description& description)
    : app_(std::make_unique<CLI::App>(description.summary, description.program)) {
  app_->footer(description.footer);
  app_->set_version_flag("--version", description.version);
  app_->require_subcommand(0, 1);
}

CommandLine::~CommandLine() = default;

bool CommandLine::parse(int argc, char** argv) const {
  try {
    app_->parse(argc, argv);
    return true;
  } catch (const CLI::Success& help) {
    app_->exit(help);
    return false;
  } catch (const CLI::ParseError& error) {
    throw InputError(std::string(error.what()) + " (see --help)");
  }
}

}  // namespace kg
