#include "cli/arguments.h"

#include <CLI/CLI.hpp>

#include "kernels/descriptor.h"
#include "kernels/error.h"

namespace kg {
namespace {

// Through a string, since CLI11 would read a path with a stream, which stops at a space.
CLI::Option* add_path(CLI::App& app, const std::string& name, std::filesystem::path& path,
                      const std::string& help) {
  return app
      .add_option_function<std::string>(
          name, [&path](const std::string& text) { path = text; }, help)
      ->type_name("PATH");
}

CLI::Option* add_paths(CLI::App& app, const std::string& name,
                       std::vector<std::filesystem::path>& paths, const std::string& help) {
  return app
      .add_option_function<std::vector<std::string>>(
          name,
          [&paths](const std::vector<std::string>& texts) {
            paths.assign(texts.begin(), texts.end());
          },
          help)
      ->type_name("PATH")
      ->allow_extra_args(false);
}

void add_config(CLI::App& app, Selection& selection) {
  add_path(app, "--config", selection.config, "In place of the nearest kernelgate.toml");
}

void add_running(CLI::App& app, Selection& selection) {
  add_config(app, selection);
  app.add_option("--threads", selection.threads, "Threads that a kernel may use (default 1)")
      ->check(CLI::Range(1, 1024));
  app.add_option("--seed", selection.seed, "Other data, and other edge shapes")
      ->check(CLI::Range(Index{0}, Index{1} << 62));
  app.add_option("--timeout", selection.timeout,
                 "Seconds for one step of a kernel (default: by size)")
      ->check(CLI::Range(0.01, 1e7));
  app.add_option("--tensor", selection.tensors, "Your own data for an input of the one --shape")
      ->type_name("NAME=FILE.npy")
      ->allow_extra_args(false);
  app.add_flag("--cold", selection.cold, "Time each call with nothing in the caches");
  app.add_flag("--no-timing", selection.no_timing, "Check only");
}

void add_choosing(CLI::App& app, Selection& selection) {
  app.add_option("--op", selection.ops, "An op, such as matmul")->allow_extra_args(false);
  app.add_option("--variant", selection.variants, "Variants whose name matches")
      ->type_name("REGEX");
  app.add_option("--workload", selection.workloads,
                 "A workload (default: from the config, or edges and smoke)")
      ->allow_extra_args(false);
  add_paths(app, "--shapes", selection.shape_files, "A benchdnn shape file; needs --op");
  app.add_option("--shape", selection.shapes, "One descriptor; needs --op")
      ->allow_extra_args(false);
  app.add_option("--batch", selection.batch, "Replaces the batch size")
      ->check(CLI::Range(Index{1}, kLargestSize));
}

bool parse(CLI::App& app, int argc, char** argv) {
  try {
    app.parse(argc, argv);
    return true;
  } catch (const CLI::Success& help) {
    app.exit(help);
    return false;
  } catch (const CLI::ParseError& error) {
    throw InputError(std::string(error.what()) + " (see --help)");
  }
}

}  // namespace

std::optional<Arguments> parse_command_line(int argc, char** argv) {
  Arguments arguments;
  Selection& selection = arguments.selection;
  CLI::App app("Checks, times and gates inference kernels.", "kernelgate");
  app.footer(
      "Exit codes: 0 pass; 1 a kernel is wrong, has drifted or is slower; 2 bad input; 3 "
      "incomplete.");
  app.set_version_flag("--version", KG_VERSION);
  app.require_subcommand(0, 1);

  const auto add = [&](Command command, const char* name, const char* help) -> CLI::App& {
    CLI::App& sub = *app.add_subcommand(name, help);
    sub.callback([&arguments, command] { arguments.command = command; });
    sub.add_flag("--json", arguments.json, "Print one JSON object");
    return sub;
  };
  add(Command::init, "init", "Write a starting kernelgate.toml and registration");
  CLI::App& list = add(Command::list, "list", "List cases, and why any cannot run here");
  CLI::App& run = add(Command::run, "run", "Check cases, then time them");
  CLI::App& accept = add(Command::accept, "accept", "Make a run's values the baseline");
  CLI::App& gate = add(Command::gate, "gate", "Run, and diff against the baseline");
  CLI::App& diff =
      add(Command::diff, "diff", "Diff two run files, baselines or Google Benchmark JSON files");
  CLI::App& compare =
      add(Command::compare, "compare", "Variants side by side: speed against error");
  CLI::App& calibrate = add(Command::calibrate, "calibrate",
                            "This machine's ceilings, and how well it can gate times");
  CLI::App& explain =
      add(Command::explain, "explain", "Say what is wrong with a case, and shrink it");

  for (CLI::App* sub : {&list, &run, &gate, &compare, &calibrate}) add_choosing(*sub, selection);
  for (CLI::App* sub : {&list, &run, &gate, &compare, &calibrate, &explain}) {
    add_paths(*sub, "--suite", selection.suites, "A suite (default: from the config, or built in)");
    add_running(*sub, selection);
  }
  for (CLI::App* sub : {&run, &gate, &compare})
    add_path(*sub, "--out", arguments.out, "Write a run file");
  for (CLI::App* sub : {&accept, &gate, &explain}) {
    add_path(*sub, "--baseline", arguments.baseline,
             "The baseline's folder (default: from the config)");
  }
  for (CLI::App* sub : {&gate, &diff}) {
    sub->add_flag("--verbose", arguments.verbose, "Show every case");
    sub->add_flag("--allow-new-variants", arguments.allow_new_variants,
                  "Hold a variant with no baseline at all only to its limits");
    sub->add_option_function<double>(
           "--max-slowdown", [&](double percent) { arguments.max_slowdown = 1 + percent / 100; },
           "Let stored times block too, beyond this")
        ->type_name("PERCENT")
        ->check(CLI::Range(0.0, 1e4));
  }
  for (CLI::App* sub : {&gate, &calibrate}) {
    sub->add_flag("--strict", selection.strict, "Block paired slowdowns from 1%, in place of 3%");
  }
  gate.add_option("--against", arguments.against,
                  "Pair with a build of the merge base with REF, or with 'baseline'")
      ->type_name("REF")
      ->check([](const std::string& ref) { return ref.empty() ? "is empty" : ""; })
      ->excludes(add_paths(gate, "--against-suite", arguments.against_suites,
                           "Pair with a suite that is already built"));
  calibrate
      .add_option("--seconds", arguments.seconds,
                  "How long to gate cases against themselves (default 20)")
      ->check(CLI::Range(0.01, 1e6));
  run.add_option("--explore", arguments.explore, "Check fresh edge shapes and data for this long")
      ->type_name("SECONDS")
      ->check(CLI::Range(0.01, 1e7));
  add_config(accept, selection);
  add_config(diff, selection);
  add_path(accept, "run", arguments.head, "A run file")->required();
  add_path(diff, "base", arguments.base, "A run file or a baseline's folder")->required();
  add_path(diff, "head", arguments.head, "The same")->required();
  explain.add_option("id", arguments.id, "op/variant/problem")->required();
  add_path(explain, "--dump", arguments.dump, "Write the tensors into this folder as .npy");

  if (!parse(app, argc, argv)) return std::nullopt;
  if (app.get_subcommands().empty()) throw InputError("name a command (see --help)");
  selection.timed_only = compare.parsed() || calibrate.parsed();
  return arguments;
}

std::optional<Selection> parse_suite_line(int argc, char** argv) {
  Selection selection;
  CLI::App app(
      "A kernelgate suite: a GoogleTest program or, given any --benchmark_ flag, a Google "
      "Benchmark one.");
  add_choosing(app, selection);
  add_running(app, selection);
  return parse(app, argc, argv) ? std::optional(selection) : std::nullopt;
}

}  // namespace kg
