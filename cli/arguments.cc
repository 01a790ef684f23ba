#include "cli/arguments.h"

#include <CLI/CLI.hpp>

#include <fmt/format.h>
#include "kernels/descriptor.h"
#include "kernels/error.h"
#include "results/run_file.h"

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

void add_working(CLI::App& app, Selection& selection) {
  add_config(app, selection);
  app.add_option("--threads", selection.threads, "Threads that a kernel may use (default 1)")
      ->check(CLI::Range(1, 1024));
  app.add_option("--seed", selection.seed, "Other data, and other edge shapes")
      ->check(CLI::Range(Index{0}, Index{1} << 62));
  app.add_option("--timeout", selection.timeout,
                 "Seconds for one step of a kernel (default: by size)")
      ->check(CLI::Range(0.01, 1e7));
  app.add_flag("--cold", selection.cold, "Time each call with nothing in the caches");
}

void add_running(CLI::App& app, Selection& selection) {
  add_working(app, selection);
  app.add_option_function<std::vector<std::string>>(
         "--tensor",
         [&selection](const std::vector<std::string>& texts) {
           selection.tensors = selection.tensors_as_typed = texts;
         },
         "Your own data for an input of the one --shape, or a .npz of several")
      ->type_name("NAME=FILE.npy")
      ->allow_extra_args(false);
  app.add_flag("--no-timing", selection.no_timing, "Check only");
}

void add_variant(CLI::App& app, Selection& selection) {
  app.add_option("--variant", selection.variants, "Variants whose name matches")
      ->type_name("REGEX");
}

void add_suites(CLI::App& app, Selection& selection) {
  add_paths(app, "--suite", selection.suites, "A suite (default: from the config, or built in)");
}

void add_no_build(CLI::App& app, Arguments& arguments) {
  app.add_flag("--no-build", arguments.no_build,
               "Take the suites as they are, without running `build`");
}

void add_dims(CLI::App& app, Arguments& arguments) {
  app.add_option("--dim", arguments.model.dims, "The size of a model's dynamic dimension")
      ->type_name("NAME=N")
      ->allow_extra_args(false);
}

void add_reports(CLI::App& app, Arguments& arguments) {
  add_path(app, "--html", arguments.html, "Write a report as one web page");
  add_path(app, "--markdown", arguments.markdown, "Write a summary for a pull request");
  add_path(app, "--junit", arguments.junit, "Write JUnit XML");
  add_path(app, "--csv", arguments.csv, "Write a row for each case");
}

void add_choosing(CLI::App& app, Selection& selection) {
  app.add_option("--op", selection.ops, "An op, such as matmul")
      ->allow_extra_args(false)
      ->transform([](const std::string& op) {
        // benchdnn's inner product, whose descriptors matmul reads.
        return lower_case(op) == "ip" ? "matmul" : lower_case(op);
      });
  add_variant(app, selection);
  app.add_option("--workload", selection.workloads,
                 "A workload, or a model's file (default: from the config, or edges and smoke)")
      ->allow_extra_args(false);
  add_paths(app, "--shapes", selection.shape_files, "A benchdnn shape file; needs --op");
  app.add_option("--shape", selection.shapes, "One descriptor; needs --op")
      ->allow_extra_args(false);
  app.add_option("--batch", selection.batch, "Replaces the batch size")
      ->check(CLI::Range(Index{1}, kLargestSize));
}

constexpr std::array<std::pair<const char*, const char*>, 15> kCommands{{
    {"init", "Write a starting kernelgate.toml and registration"},
    {"build", "Run the configured build command here"},
    {"list", "List cases, and why any cannot run here"},
    {"run", "Check cases, then time them"},
    {"accept", "Make a run's values the baseline"},
    {"gate", "Run, and diff against the baseline and any base build"},
    {"diff", "Diff two run files, baselines or Google Benchmark JSON files"},
    {"compare", "Variants side by side: speed against error"},
    {"explain", "Say what is wrong with a case, and shrink it"},
    {"calibrate", "This machine's ceilings, and how well it can gate times"},
    {"merge", "Join the shards of a run"},
    {"publish", "Add run files or Google Benchmark JSON to a history"},
    {"changes", "Find the steps in a history"},
    {"dashboard", "Make a history's static site"},
    {"bisect", "Find the commit that made a case fail, drift or slow down"},
}};

std::vector<CLI::App*> in(CLI::App& app, std::initializer_list<const char*> names) {
  std::vector<CLI::App*> commands;
  commands.reserve(names.size());
  for (const char* name : names) commands.push_back(app.get_subcommand(name));
  return commands;
}

void add_shard(CLI::App& app, Selection& selection) {
  const auto read = [&selection](const std::string& text) {
    const auto parts = split(text, '/');
    if (parts.size() != 2) throw InputError("--shard reads I/N, such as 2/4");
    selection.shards = parse_integer(parts[1], "the number of shards");
    selection.shard = parse_integer(parts[0], "a shard's number");
    if (selection.shard > selection.shards || selection.shards > kMostShards) {
      throw InputError(fmt::format("--shard I/N needs 1 <= I <= N <= {}", kMostShards));
    }
  };
  app.add_option_function<std::string>("--shard", read, "Only the I-th of N equal parts, from 1")
      ->type_name("I/N");
}

void add_shared_options(CLI::App& app, Arguments& arguments) {
  Selection& selection = arguments.selection;
  for (CLI::App* sub : in(app, {"list", "run", "gate", "compare", "calibrate"})) {
    add_choosing(*sub, selection);
    add_dims(*sub, arguments);
  }
  for (CLI::App* sub : in(app, {"list", "run", "gate"})) add_shard(*sub, selection);
  for (CLI::App* sub :
       in(app, {"list", "run", "gate", "compare", "calibrate", "explain", "bisect"})) {
    add_suites(*sub, selection);
    add_running(*sub, selection);
  }
  for (CLI::App* sub : in(app, {"run", "gate"})) {
    sub->add_flag("--sanitize", selection.sanitize, "Run GPU cases again under compute-sanitizer");
  }
  for (CLI::App* sub : in(app, {"run", "gate", "compare", "explain"}))
    add_no_build(*sub, arguments);
  app.get_subcommand("compare")->add_flag(
      "--one-draw", selection.one_draw, "Check each probe once: quicker, but no measure of drift");
  app.get_subcommand("build")->add_flag("--if-present", arguments.if_present,
                                        "Do nothing if the config has no `build`");
  for (CLI::App* sub : in(app, {"build", "accept", "diff"})) add_config(*sub, selection);
  for (CLI::App* sub : in(app, {"run", "gate", "compare", "merge"})) {
    add_path(*sub, "--out", arguments.out, "Write a run file")
        ->required(sub->get_name() == "merge");
  }
  for (CLI::App* sub : in(app, {"run", "gate", "compare", "merge", "diff"}))
    add_reports(*sub, arguments);
  for (CLI::App* sub : in(app, {"explain", "bisect"}))
    sub->add_option("id", arguments.id, "op/variant/problem")->required();
  for (CLI::App* sub : in(app, {"merge", "publish"}))
    add_paths(*sub, "files", arguments.files, "Run files")->allow_extra_args()->required();
  app.get_subcommand("run")
      ->add_option("--explore", arguments.explore, "Check fresh edge shapes and data for this long")
      ->type_name("SECONDS")
      ->check(CLI::Range(0.01, 1e7));
  add_path(*app.get_subcommand("explain"), "--dump", arguments.dump,
           "Write the tensors into this folder as .npy");
  app.get_subcommand("explain")
      ->add_option_function<int>(
          "--candidate", [&selection](int candidate) { selection.candidate = candidate; },
          "Only this autotuning candidate, from 0")
      ->check(CLI::NonNegativeNumber);
}

void add_gating(CLI::App& app, Arguments& arguments) {
  for (CLI::App* sub : in(app, {"accept", "gate", "explain"})) {
    add_path(*sub, "--baseline", arguments.baseline,
             "The baseline's folder (default: from the config)");
  }
  for (CLI::App* sub : in(app, {"gate", "diff"})) {
    sub->add_flag("--verbose", arguments.verbose, "Show every case");
    sub->add_flag("--allow-new-variants", arguments.allow_new_variants,
                  "Hold a variant with no baseline at all only to its limits");
    sub->add_option_function<double>(
           "--max-slowdown",
           [&arguments](double percent) { arguments.selection.max_slowdown = 1 + percent / 100; },
           "The limit for paired and stored times, where a case has no threshold")
        ->type_name("PERCENT")
        ->check(CLI::Range(0.0, 1e4));
  }
  for (CLI::App* sub : in(app, {"gate", "diff", "accept"})) {
    sub->add_flag("--allow-shard", arguments.allow_shard,
                  "Let one shard of several stand for its own cases");
  }
  app.get_subcommand("accept")->add_flag(
      "--all", arguments.all,
      "Take every value of the run, with its time and commit, and not only the news");
  for (CLI::App* sub : in(app, {"gate", "calibrate", "bisect"})) {
    sub->add_flag("--strict", arguments.selection.strict,
                  "Count paired slowdowns from 1%, in place of 3%");
  }
  CLI::App& gate = *app.get_subcommand("gate");
  gate.add_option("--against", arguments.against,
                  "Pair with a build of the merge base with REF, or with 'baseline'")
      ->type_name("REF")
      ->check([](const std::string& ref) { return ref.empty() ? "is empty" : ""; })
      ->excludes(add_paths(gate, "--against-suite", arguments.against_suites,
                           "Pair with a suite that is already built"));
  app.get_subcommand("calibrate")
      ->add_option("--seconds", arguments.seconds,
                   "How long to gate cases against themselves (default 20)")
      ->check(CLI::Range(0.01, 1e6));
  add_path(*app.get_subcommand("accept"), "run", arguments.head, "A run file")->required();
  add_path(*app.get_subcommand("diff"), "base", arguments.base,
           "A run file, a baseline's folder or Google Benchmark JSON; alone, the head")
      ->required();
  add_path(*app.get_subcommand("diff"), "head", arguments.head,
           "The same. With one file, the base is the config's baseline");
}

void add_history(CLI::App& app, Arguments& arguments) {
  for (CLI::App* sub : in(app, {"publish", "changes", "dashboard"})) {
    add_path(*sub, "--store", arguments.store, "The history's folder")->required();
    add_path(*sub, "--repo", arguments.repository,
             "The repository that orders commits (default: this one)")
        ->check(CLI::ExistingDirectory);
  }
  CLI::App& publish = *app.get_subcommand("publish");
  publish.add_option("--commit", arguments.commit, "The commit that the files are of");
  CLI::Option* branch = publish.add_option("--branch", arguments.branch,
                                           "Keep the store in step with this branch of the remote");
  publish.add_option("--remote", arguments.remote, "Default: origin")->needs(branch);
  CLI::App& dashboard = *app.get_subcommand("dashboard");
  add_path(dashboard, "--out", arguments.site, "The site's folder")->required();
  dashboard.add_option_function<std::string>(
      "--commit-url", [&arguments](const std::string& url) { arguments.commit_url = url; },
      "What a commit's id is appended to for its link (default: from the remote)");
  CLI::App& bisect = *app.get_subcommand("bisect");
  bisect.add_option("good", arguments.good, "A commit")->required();
  bisect.add_option("bad", arguments.bad, "A later one")->required();
  bisect.add_flag("--time", arguments.only_time,
                  "Follow the slowdown, even if the error has grown too");
}

void add_models(CLI::App& app, Arguments& arguments) {
  model::ModelOptions& options = arguments.model;
  CLI::App& models =
      *app.add_subcommand("model", "ONNX models: test, compare or plan")->require_subcommand(1);
  CLI::App& test =
      *models.add_subcommand("test", "Run folders in the layout of ONNX's backend tests");
  CLI::App& compare =
      *models.add_subcommand("compare", "The error of each layer, and the first that is wrong");
  CLI::App& plan =
      *models.add_subcommand("plan", "The fastest mix of precisions within an error budget");
  for (CLI::App* sub : {&test, &compare, &plan}) {
    sub->add_flag("--json", arguments.json, "Print one JSON object");
    add_suites(*sub, arguments.selection);
    add_no_build(*sub, arguments);
    add_variant(*sub, arguments.selection);
    add_working(*sub, arguments.selection);
    sub->add_option("--precision", options.precisions,
                    "fp32, bf16, fp16 or int8 (default: all that the variants have)")
        ->delimiter(',')
        ->allow_extra_args(false);
    sub->add_option("--backend", options.backends,
                    "A target, a suite's name, or a word in variants' names")
        ->allow_extra_args(false);
  }
  add_paths(test, "folders", arguments.files, "Tests, or folders of them")
      ->allow_extra_args()
      ->required();
  for (CLI::App* sub : {&compare, &plan}) {
    add_path(*sub, "file", options.file, "A model: .onnx, .onnxtxt or .json")->required();
    add_dims(*sub, arguments);
    sub->add_option("--input", options.inputs,
                    "An input, from .npy, .npz or .pb (default: all are seeded)")
        ->type_name("NAME=FILE")
        ->allow_extra_args(false);
    sub->add_option("--stop-at", options.stop_at, "End at this node or tensor")->type_name("NODE");
  }
  compare
      .add_option("--against", options.against,
                  "Measure errors from this back end, and not from fp64")
      ->type_name("BACKEND");
  compare.add_flag("--no-timing", arguments.selection.no_timing, "Check only");
  compare.add_flag("--gate", arguments.gates, "Also diff against the baseline");
  add_path(compare, "--baseline", arguments.baseline, "The same, against this folder");
  add_path(compare, "--plan", options.plan, "Run a saved mix of precisions");
  add_path(compare, "--dump", options.dump,
           "Write the outputs, and a bad layer's inputs, here as .npy");
  add_path(compare, "--out", arguments.out, "Write a run file");
  add_reports(compare, arguments);
  plan.get_option("--backend")->expected(1)->multi_option_policy(CLI::MultiOptionPolicy::Throw);
  plan.add_option("--min-snr", options.min_snr_db, "The least signal-to-noise ratio of any output")
      ->type_name("DB")
      ->check(CLI::Range(-300.0, 300.0))
      ->required();
  add_path(plan, "--out", arguments.out, "Where to save it (default: MODEL.plan.json, here)");
  add_path(plan, "--html", arguments.html, "Plot its error by depth");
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
  CLI::App app("Checks, times and gates inference kernels.", "kernelgate");
  app.footer(
      "Exit codes: 0 pass; 1 a kernel is wrong, has drifted or is slower; 2 bad input; 3 "
      "incomplete.");
  app.set_version_flag("--version", KG_VERSION);
  app.require_subcommand(0, 1);
  for (const auto& [name, help] : kCommands) {
    app.add_subcommand(name, help)->add_flag("--json", arguments.json, "Print one JSON object");
  }
  add_shared_options(app, arguments);
  add_gating(app, arguments);
  add_history(app, arguments);
  add_models(app, arguments);

  if (!parse(app, argc, argv)) return std::nullopt;
  if (app.get_subcommands().empty()) throw InputError("name a command (see --help)");
  const CLI::App* command = app.get_subcommands().front();
  arguments.command = command->get_name();
  if (!command->get_subcommands().empty()) {
    command = command->get_subcommands().front();
    arguments.command += " " + command->get_name();
  }
  arguments.builds = command->get_option_no_throw("--no-build") != nullptr && !arguments.no_build &&
                     arguments.selection.suites.empty();
  if (arguments.command == "diff" && arguments.head.empty())
    std::swap(arguments.base, arguments.head);
  if (arguments.command == "model plan" && arguments.out.empty())
    arguments.out = arguments.model.file.filename().replace_extension(".plan.json");
  arguments.selection.timed_only =
      arguments.command == "compare" || arguments.command == "calibrate";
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
