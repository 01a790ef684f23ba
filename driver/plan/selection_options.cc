#include "driver/plan/selection_options.h"

#include <fmt/format.h>

#include <kernelgate/descriptor.h>
#include <kernelgate/error.h>

#include "results/format/run_file.h"

namespace kg {

void add_config_option(const Options& options, Selection& selection) {
  options.value("--config", selection.config, "In place of the nearest kernelgate.toml");
}

void add_suite_option(const Options& options, Selection& selection) {
  options.value("--suite", selection.suites, "A suite (default: from the config, or built in)");
}

void add_variant_option(const Options& options, Selection& selection) {
  options.value("--variant", selection.variants, "Variants whose name matches").shown_as("REGEX");
}

void add_shard_option(const Options& options, Selection& selection) {
  const auto read = [&selection](const std::string& text) {
    const auto parts = split(text, '/');
    if (parts.size() != 2) throw InputError("--shard reads I/N, such as 2/4");
    selection.shards = parse_integer(parts[1], "the number of shards");
    selection.shard = parse_integer(parts[0], "a shard's number");
    if (selection.shard > selection.shards || selection.shards > kMostShards) {
      throw InputError(fmt::format("--shard I/N needs 1 <= I <= N <= {}", kMostShards));
    }
  };
  options.custom("--shard", read, "Only the I-th of N equal parts, from 1")
      .shown_as("I/N")
      .at_most_once();
}

void add_strict_option(const Options& options, Selection& selection) {
  options.flag("--strict", selection.strict, "Count paired slowdowns from 1%, in place of 3%");
}

void add_sanitize_option(const Options& options, Selection& selection) {
  options.flag("--sanitize", selection.sanitize, "Run GPU cases again under compute-sanitizer");
}

void add_case_options(const Options& options, Selection& selection) {
  const auto read_op = [&selection](const std::string& text) {
    const std::string op = lower_case(text);
    // `ip` is benchdnn's inner product, whose descriptors matmul reads.
    selection.ops.push_back(op == "ip" ? "matmul" : op);
  };
  options.custom("--op", read_op, "An op, such as matmul");
  add_variant_option(options, selection);
  options.value("--workload", selection.workloads,
                "A workload, or a model's file (default: from the config, or edges and smoke)");
  options.value("--shapes", selection.shape_files, "A benchdnn shape file; needs --op");
  options.value("--shape", selection.shapes, "One descriptor; needs --op");
  options.value("--batch", selection.batch, "Replaces the batch size")
      .between(Index{1}, kLargestSize);
}

void add_worker_options(const Options& options, Selection& selection) {
  add_config_option(options, selection);
  options.value("--threads", selection.threads, "Threads that a kernel may use (default 1)")
      .between(1, 1024);
  options.value("--seed", selection.seed, "Other data, and other edge shapes")
      .between(Index{0}, Index{1} << 62);
  options
      .value("--timeout", selection.timeout, "Seconds for one step of a kernel (default: by size)")
      .between(0.01, 1e7);
  options.flag("--cold", selection.cold, "Time each call with nothing in the caches");
}

void add_running_options(const Options& options, Selection& selection) {
  add_worker_options(options, selection);
  const auto read_tensor = [&selection](const std::string& text) {
    selection.tensors.push_back(text);
    selection.tensors_as_typed.push_back(text);
  };
  options
      .custom("--tensor", read_tensor,
              "Your own data for an input of the one --shape, or a .npz of several")
      .shown_as("NAME=FILE.npy");
  options.flag("--no-timing", selection.no_timing, "Check only");
}

}  // namespace kg
