// What the driver and a suite's worker say to each other: one JSON object a line, on a socket.
// The worker opens with Hello, and answers each Request with Replies until one is `done`. A base
// build speaks the protocol of its own commit, so a new key is optional and leaves the version
// alone.
#pragma once
#include <string>
#include <vector>

#include "bench/measure/slices.h"
#include "kernels/sweep/role.h"
#include "results/format/record_json.h"
#include "suite/protocol/version.h"

namespace kg {

inline constexpr const char* kWorkerFlag = "--kernelgate-worker";
// For a tool that watches the process: runs each candidate once on each shape of the Request on
// standard input. With no shape, it runs a kernel of the device's own, which is known to be right.
inline constexpr const char* kReplayFlag = "--kernelgate-replay";
// Not standard output, which kernels may print to.
inline constexpr int kWorkerSocket = 3;
inline constexpr int kWorkerArena = 4;
// Ends Hello::build if the suite was compiled without optimisation.
inline constexpr const char* kUnoptimised = " unoptimised";

struct VariantInfo {
  std::string op, name, target;
  std::string unavailable_reason;  // Why it cannot run here.
  std::string architecture, hardware;
  bool peer = false, on_host = true, prepares = false;
  Numerics numerics;         // Its `weight_blocks` is of use only in the worker.
  std::string block_format;  // The name of those.
  int probes_version = 1;    // Its op's.
  std::optional<Needs> needs;
  Capacity capacity;  // Of its device, unless that is the host.

  std::string precision() const {
    return block_format.empty() ? numerics.precision() : block_format;
  }
  bool operator==(const VariantInfo&) const = default;
};

struct Hello {
  Version version;
  std::string error;  // A mistake in the suite's registrations.
  std::string build;  // Compiler and flags.
  std::vector<VariantInfo> variants;
};

constexpr bool can_speak(int protocol) {
  return protocol >= kOldestProtocolVersion && protocol <= kProtocolVersion;
}

struct ShapeText {
  std::string text;
  Index batch = 0;

  bool operator==(const ShapeText&) const = default;
};

// After `pair` has staged a case, each request is only a slice. The one with no calls gets the
// verdict on the timed output. The last three take their Inputs from the Exchange and, if the
// result has `outputs`, leave there the output and the ideal one.
enum class Verb : std::uint8_t {
  resolve,
  edges,
  simpler,
  check,
  tune,
  time,
  pair,
  explain,
  apply,
  judge,
  judge_and_time
};
constexpr auto names_of(Verb) {
  return std::array{"resolve", "edges",   "simpler", "check", "tune",          "time",
                    "pair",    "explain", "apply",   "judge", "judge_and_time"};
}

struct TunedChoice {
  std::string variant;
  int choice = 0;

  bool operator==(const TunedChoice&) const = default;
};

struct Request {
  Verb verb = Verb::resolve;
  std::string op = {};
  std::vector<std::string> variants = {};
  std::vector<ShapeText> shapes = {};  // Several only for `resolve`.
  std::vector<std::string> tensors = {};
  Index seed = 0;
  int threads = 1;
  bool stands_alone = true;
  bool autotune = false;  // For a case that will be timed. It also gets its SNR.
  bool cold = false;
  int choice = 0;
  bool only_choice = false;                   // Otherwise `check` takes every candidate.
  std::vector<TunedChoice> tuned = {};        // `check` does not tune these again.
  std::optional<Arithmetic> arithmetic = {};  // In place of what the variants declare.
  bool is_brief = false;                      // For a large shape of a sweep.
  bool has_short_inputs = false;              // Only ordinary data, rounded to bf16.
  bool synchronous = false;                   // As if they declared that need.
  std::string dump = {};                      // Where `explain` writes tensors.
  // For `pair`.
  Index offset = 0;
  bool restage = false, look_for_threads = false;
  std::string known_good = {};
  Slice slice = {};
};

// What no kernel can do without: the declared algorithm's operations, and writing the output.
struct Work {
  double operations = 0, bytes = 0;
  bool operator==(const Work&) const = default;
};

struct ProblemInfo {
  std::string error = {};  // If the text was bad; then nothing else is set.
  std::string text = {}, name = {};
  std::string data = {};  // A digest of given tensors.
  Index uses = 1;
  double operations = 0;
  // For each variant of the request.
  std::vector<std::string> declined = {};
  std::vector<double> bytes = {}, memory = {};
  std::vector<Work> least = {};
  std::vector<SweepRole> roles = {};  // Only of edges. Empty if all are for drift.

  bool operator==(const ProblemInfo&) const = default;
};

struct VariantResult {
  std::vector<ErrorStats> figures = {};
  std::string outputs = {};
  std::vector<Failure> failures = {};
  int choice = 0, candidates = 1;
  std::vector<double> samples_ns = {};
  double subnormal_slowdown = 0, prepare_ns = 0;
  std::optional<double> snr_db = {};
  Clocks clocks = {};
  bool own_threads = false;
  double gain_correlation = 0;  // Only where the request gave an `arithmetic`.

  bool operator==(const VariantResult&) const = default;
};

struct Reply {
  bool done = false;
  // Until done: which variant is about to run, or -1 while the harness itself works.
  int variant = -1;
  std::string probe = {};
  int choice = 0;
  std::string error = {};
  std::string device_lost = {};         // How the variant announced last did that.
  std::string device_unavailable = {};  // Why the worker cannot use it.
  // If set, it is all that this says: what to add to the failure, should the worker be lost now.
  std::optional<std::string> remark = {};
  std::vector<ProblemInfo> problems = {};
  // For `edges`: how many shapes the op has designed, and for each variant why it has too few.
  Index designed_shapes = 0;
  std::vector<std::string> sweep_gaps = {};
  std::vector<VariantResult> results = {};
  std::string explanation = {};
  // For `pair`.
  std::string image = {};
  SliceTime time = {};
};

template <class Io, Is<Capacity> C>
void fields(Io& io, C& capacity) {
  io.required("processes", capacity.processes);
  io.required("bytes", capacity.bytes);
}

template <class Io, Is<OperandType> T>
void fields(Io& io, T& type) {
  io.required("operand", type.operand);
  io.required("format", type.format);
}

template <class Io, Is<VariantInfo> V>
void fields(Io& io, V& variant) {
  io.required("op", variant.op);
  io.required("name", variant.name);
  io.required("input", variant.numerics.input);
  io.required("weights", variant.numerics.weights);
  io.required("output", variant.numerics.output);
  io.optional("weight_zero_point", variant.numerics.weight_zero_point);
  io.optional("operand_types", variant.numerics.operand_types);
  io.optional("block_format", variant.block_format);
  io.optional("probes_version", variant.probes_version, 1);
  io.required("target", variant.target);
  io.optional("absence", variant.unavailable_reason);
  io.optional("architecture", variant.architecture);
  io.optional("hardware", variant.hardware);
  io.optional("peer", variant.peer);
  io.optional("prepares", variant.prepares);
  io.optional("on_host", variant.on_host, true);
  io.optional("arithmetic", variant.numerics.arithmetic);
  io.optional("needs", variant.needs);
  io.optional("capacity", variant.capacity);
}

template <class Io, Is<Hello> H>
void fields(Io& io, H& hello) {
  io.required("protocol", hello.version.protocol);
  if (!can_speak(hello.version.protocol)) return;
  io.optional("release", hello.version.release);
  io.optional("commit", hello.version.commit);
  io.optional("error", hello.error);
  io.optional("build", hello.build);
  io.optional("variants", hello.variants);
}

template <class Io, Is<ShapeText> S>
void fields(Io& io, S& shape) {
  io.required("text", shape.text);
  io.optional("batch", shape.batch);
}

template <class Io, Is<TunedChoice> T>
void fields(Io& io, T& tuned) {
  io.required("variant", tuned.variant);
  io.required("choice", tuned.choice);
}

template <class Io, Is<Request> R>
void fields(Io& io, R& request) {
  io.required("verb", request.verb);
  io.required("op", request.op);
  io.required("variants", request.variants);
  io.optional("shapes", request.shapes);
  io.optional("tensors", request.tensors);
  io.optional("seed", request.seed);
  io.optional("threads", request.threads, 1);
  io.optional("stands_alone", request.stands_alone, true);
  io.optional("autotune", request.autotune);
  io.optional("choice", request.choice);
  io.optional("only_choice", request.only_choice);
  io.optional("tuned", request.tuned);
  io.optional("arithmetic", request.arithmetic);
  io.optional("synchronous", request.synchronous);
  io.optional("brief", request.is_brief);
  io.optional("short_inputs", request.has_short_inputs);
  io.optional("dump", request.dump);
  io.optional("cold", request.cold);
  io.optional("offset", request.offset);
  io.optional("restage", request.restage);
  io.optional("look_for_threads", request.look_for_threads);
  io.optional("known_good", request.known_good);
  io.optional("calls", request.slice.calls);
  io.optional("warm_ups", request.slice.warm_ups);
}

template <class Io, Is<Work> W>
void fields(Io& io, W& work) {
  io.required("operations", work.operations);
  io.required("bytes", work.bytes);
}

template <class Io, Is<ProblemInfo> P>
void fields(Io& io, P& problem) {
  io.optional("error", problem.error);
  io.optional("text", problem.text);
  io.optional("name", problem.name);
  io.optional("data", problem.data);
  io.optional("uses", problem.uses, Index{1});
  io.optional("operations", problem.operations);
  io.optional("declined", problem.declined);
  io.optional("bytes", problem.bytes);
  io.optional("memory", problem.memory);
  io.optional("least", problem.least);
  io.optional("roles", problem.roles);
}

template <class Io, Is<VariantResult> R>
void fields(Io& io, R& result) {
  io.optional("figures", result.figures);
  io.optional("outputs", result.outputs);
  io.optional("failures", result.failures);
  io.optional("choice", result.choice);
  io.optional("candidates", result.candidates, 1);
  io.optional("prepare_ns", result.prepare_ns);
  io.optional("snr_db", result.snr_db);
  io.optional("clocks", result.clocks);
  io.optional("own_threads", result.own_threads);
  io.optional("gain_correlation", result.gain_correlation);
  io.optional("samples_ns", result.samples_ns);
  io.optional("subnormal_slowdown", result.subnormal_slowdown);
}

template <class Io, Is<Reply> R>
void fields(Io& io, R& reply) {
  io.optional("done", reply.done);
  io.optional("variant", reply.variant, -1);
  io.optional("probe", reply.probe);
  io.optional("choice", reply.choice);
  io.optional("error", reply.error);
  io.optional("device_lost", reply.device_lost);
  io.optional("device_unavailable", reply.device_unavailable);
  io.optional("problems", reply.problems);
  io.optional("remark", reply.remark);
  io.optional("designed_shapes", reply.designed_shapes);
  io.optional("sweep_gaps", reply.sweep_gaps);
  io.optional("results", reply.results);
  io.optional("explanation", reply.explanation);
  io.optional("image", reply.image);
  io.optional("seconds", reply.time.seconds);
  io.optional("busy", reply.time.busy);
}

}  // namespace kg
