#include "suite/serve.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <malloc.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include <chrono>
#include <csignal>
#include <fstream>
#include <map>

#include <kernelgate/error.h>
#include <kernelgate/reference_device.h>

#include "accuracy/check/run_layer.h"
#include "accuracy/check/snr.h"
#include "accuracy/explain/diagnosis.h"
#include "base/channel.h"
#include "bench/measure/memoization.h"
#include "bench/measure/timing.h"
#include "kernels/core/npy.h"
#include "kernels/core/short_inputs.h"
#include "kernels/core/stored_inputs.h"
#include "suite/crash_report.h"
#include "suite/describe.h"
#include "suite/protocol/exchange.h"
#include "suite/protocol/protocol.h"

namespace kg {
namespace {

Hello introduce(const std::string& build) {
  Hello hello{.version = own_version(), .error = {}, .build = build, .variants = {}};
  std::map<const Device*, std::string> hardware;
  for (const AnyVariant& variant : registered_variants()) {
    VariantInfo& info = hello.variants.emplace_back();
    info.op = variant.op->name;
    info.name = variant.name;
    info.target = variant.target.name;
    info.unavailable_reason = variant.target.unavailable_reason(variant.target.name);
    info.peer = variant.peer;
    info.prepares = variant.prepares;
    info.numerics = variant.numerics;
    if (variant.numerics.weight_blocks != nullptr)
      info.block_format = variant.numerics.weight_blocks->name;
    info.probes_version = variant.op->probes_version;
    info.needs = variant.needs;
    if (!info.unavailable_reason.empty()) continue;
    const Device& device = variant.target.device();
    if (!hardware.contains(&device)) hardware[&device] = device.hardware();
    info.architecture = device.architecture();
    info.hardware = hardware[&device];
    info.on_host = device.is_host();
    if (!info.on_host) info.capacity = device.capacity();
  }
  return hello;
}

VariantResult apply_layer(const Problem& problem, const Candidate& candidate,
                          const CheckOptions& options, Verb verb) {
  // A model has many layers to time.
  constexpr double kRepetitionSeconds = 0.001;
  TestVector test_vector;
  test_vector.inputs = Exchange(kWorkerArena).read(problem.signature(candidate.variant->numerics));
  VariantResult result;
  const auto thrown = failure_from([&] {
    const LayerResult applied =
        verb == Verb::apply
            ? LayerResult{run_layer(candidate, problem, test_vector.inputs, options.threads)}
            : run_and_judge_layer(candidate, problem, test_vector, options.threads);
    Exchange exchange(kWorkerArena);
    exchange.write(applied.output);
    exchange.write(applied.ideal);
    result = {{applied.figures}, to_hex(hash(applied.output.view().bytes())), applied.failures};
    if (verb != Verb::judge_and_time || !result.failures.empty()) return;
    TimedCase timed(problem, candidate, test_vector, options);
    result.samples_ns = timed.sample(kRepetitionSeconds);
    result.failures = timed.failures();
  });
  if (thrown) result.failures.push_back(*thrown);
  return result;
}

// What only a case that will be timed gets.
void add_snr_and_seek_cache(const Problem& problem, const AnyVariant& variant,
                            const NoiseMeter& meter, const CheckOptions& options,
                            VariantResult& result) {
  const Candidate timed{&variant, result.choice};
  const auto thrown = failure_from([&] {
    result.snr_db = meter.snr_db(timed);
    if (const auto failure = find_memoization(problem, timed, options.threads))
      result.failures.push_back(*failure);
  });
  if (thrown) result.failures.push_back(*thrown);
}

// Makes the context, and lets a library load and plan, before a kernel's time limit starts.
void get_ready(const AnyVariant& variant, const Problem& problem) {
  if (!variant.target.unavailable_reason(variant.target.name).empty()) return;
  Device& device = variant.target.device();
  if (device.is_host()) return;
  device.open();
  failure_from([&] { variant.declines(problem); });
}

class Server {
 public:
  explicit Server(Channel& channel) : channel_(channel) {}

  Reply answer(const Request& request) {
    std::vector<AnyVariant> variants;
    for (const std::string& name : request.variants) {
      AnyVariant& variant = variants.emplace_back(find_variant(request.op, name));
      if (request.arithmetic) variant.numerics.arithmetic = *request.arithmetic;
      variant.needs.synchronous |= request.synchronous;
    }
    const Op& op = *variants.at(0).op;
    if (request.verb != Verb::time) timed_.reset();
    if (request.verb == Verb::resolve) {
      Reply reply = resolve(request.shapes, variants);
      if (!request.tensors.empty()) describe_data(variants, request.tensors, reply.problems.at(0));
      return reply;
    }
    if (request.verb == Verb::edges)
      return describe_sweeps(variants, request.seed, [this] { keep_alive(); });

    const Target& target = variants.front().target;
    const ReferenceDevice accelerator(
        target.unavailable_reason(target.name).empty() ? target.device() : host_device());
    auto problem = problem_with(op, request.shapes.at(0).text, request.tensors);
    if (request.has_short_inputs)
      problem = std::make_unique<ShortInputsProblem>(std::move(problem));
    const CheckOptions options{
        static_cast<std::uint64_t>(request.seed),
        request.threads,
        request.stands_alone,
        request.cold,
        request.is_brief,
        request.arithmetic.has_value(),
        [this](const std::string& text) { channel_.send(to_json(Reply{.remark = text})); }};
    if (request.verb == Verb::simpler) return resolve(problem->simpler(), variants);
    try {
      for (const AnyVariant& variant : variants) get_ready(variant, *problem);
    } catch (const DeviceUnavailable& error) {
      return {.device_unavailable = error.what()};
    }
    if (request.verb == Verb::check)
      return {.results = tune_and_check(*problem, variants, options, request)};
    const Candidate candidate{variants.data(), request.choice};
    if (request.verb == Verb::time) return {.results = {time(*problem, candidate, options)}};
    if (request.verb == Verb::tune)
      return {.results = {tune(*problem, variants.front(), options, 0)}};
    announce(0, "", request.choice);
    if (request.verb == Verb::apply || request.verb == Verb::judge ||
        request.verb == Verb::judge_and_time)
      return {.results = {apply_layer(*problem, candidate, options, request.verb)}};
    if (request.verb == Verb::explain)
      return {.explanation = diagnose(*problem, candidate, options, request.dump)};
    VariantResult result;
    const auto thrown =
        failure_from([&] { result = take_turns(*problem, variants.front(), request); });
    if (thrown) result.failures.push_back(*thrown);
    return {.results = {result}};
  }

 private:
  template <class Shapes>
  Reply resolve(const Shapes& shapes, const std::vector<AnyVariant>& variants) {
    Reply reply;
    for (const auto& shape : shapes) {
      reply.problems.push_back(describe({shape}, variants));
      keep_alive();
    }
    return reply;
  }

  // A library that plans in `rejects` can take minutes over a sweep, and that is no hang.
  void keep_alive() {
    const auto now = std::chrono::steady_clock::now();
    if (now - last_sign_ < std::chrono::seconds(1)) return;
    announce(-1, "", 0);
    last_sign_ = now;
  }

  void announce(int variant, const std::string& probe, int choice) {
    channel_.send(to_json(Reply{.variant = variant, .probe = probe, .choice = choice}));
  }

  VariantResult tune(const Problem& problem, const AnyVariant& variant, const CheckOptions& options,
                     int index) {
    Tuning tuning;
    const auto thrown = failure_from([&] {
      tuning =
          autotune(variant, problem, options, [&](int choice) { announce(index, "", choice); });
    });
    return {.failures = thrown ? std::vector{*thrown} : std::vector<Failure>{},
            .choice = tuning.choice,
            .candidates = tuning.candidates};
  }

  Slice next_slice(Reply reply) {
    reply.done = true;
    reply.results.resize(1);
    channel_.send(to_json(reply));
    while (!channel_.closed()) {
      if (auto line = channel_.receive(-1))
        return from_json<Request>(std::move(*line), "request").slice;
    }
    return {};
  }

  VariantResult take_turns(const Problem& problem, const AnyVariant& variant,
                           const Request& request) {
    const auto litter = scatter_heap();
    SlicedCase sliced(variant, problem,
                      {{Placement::timed, request.threads, request.choice, request.cold},
                       static_cast<std::uint64_t>(request.seed),
                       kWorkerArena,
                       request.offset,
                       request.restage,
                       request.look_for_threads});
    sliced.serve(
        [&] {
          return next_slice({.results = {{.candidates = sliced.candidates(),
                                          .prepare_ns = sliced.prepare_seconds() * 1e9,
                                          .own_threads = sliced.own_threads()}},
                             .image = to_hex(sliced.image()),
                             .time = {sliced.rough_seconds()}});
        },
        [&](const SliceTime& time) { return next_slice({.time = time}); });
    VariantResult result{.outputs = request.known_good, .clocks = sliced.clocks()};
    result.failures = sliced.failures(result.outputs);
    return result;
  }

  std::vector<VariantResult> tune_and_check(const Problem& problem,
                                            const std::vector<AnyVariant>& variants,
                                            const CheckOptions& options, const Request& request) {
    std::vector<Candidate> candidates;
    std::vector<VariantResult> results(variants.size());
    std::vector<bool> needs_tuning;
    for (int i = 0; i < std::ssize(variants); ++i) {
      const auto tuned = std::ranges::find(request.tuned, variants[i].name, &TunedChoice::variant);
      const bool is_tuned = tuned != request.tuned.end();
      const bool is_timed = request.autotune && !request.only_choice;
      needs_tuning.push_back(is_timed && !is_tuned);
      results[i].choice = is_tuned ? tuned->choice : request.choice;
      // A peer has no drift to follow, so on a timed problem only its fastest candidate counts.
      const bool only_fastest = is_timed && variants[i].peer;
      if (only_fastest && !is_tuned) results[i] = tune(problem, variants[i], options, i);
      const bool every_choice =
          !request.only_choice && !only_fastest && variants[i].checks_every_candidate;
      candidates.push_back({&variants[i], results[i].choice, every_choice});
    }
    const auto checked =
        check(problem, candidates, options, std::bind_front(&Server::announce, this));
    std::optional<NoiseMeter> meter;
    for (int i = 0; i < std::ssize(checked); ++i) {
      VariantResult& result = results[i];
      const bool has_a_choice = candidates[i].every_choice && checked[i].choices > 1;
      if (needs_tuning[i] && has_a_choice && checked[i].failures.empty())
        result = tune(problem, variants[i], options, i);
      result.candidates = checked[i].choices;
      result.figures = checked[i].figures;
      result.gain_correlation = checked[i].gain_correlation;
      result.outputs = to_hex(checked[i].outputs);
      if (!checked[i].failures.empty()) result.failures = checked[i].failures;
      if (!request.autotune || !result.failures.empty() || !NoiseMeter::can_afford(problem))
        continue;
      announce(-1, "", 0);
      if (!meter) meter.emplace(problem, options);
      announce(i, "", result.choice);
      add_snr_and_seek_cache(problem, variants[i], *meter, options, result);
    }
    return results;
  }

  VariantResult time(const Problem& problem, const Candidate& candidate,
                     const CheckOptions& options) {
    const AnyVariant& variant = *candidate.variant;
    const std::string key = fmt::format("{} {} {}", variant.op->name, problem.text(), options.seed);
    if (!timed_ || timed_->key != key || timed_->numerics != variant.numerics) {
      timed_.reset();
      timed_ = Timed{key, variant.numerics, timing_vector(variant, problem, options.seed)};
    }
    const TestVector& test_vector = timed_->test_vector;
    announce(0, test_vector.probe.name, candidate.choice);
    VariantResult result;
    const auto thrown = failure_from([&] {
      TimedCase timed(problem, candidate, test_vector, options);
      result.prepare_ns = timed.prepare_seconds() * 1e9;
      result.samples_ns = timed.sample();
      result.own_threads = timed.own_threads();
      result.clocks = timed.clocks();
      result.failures = timed.failures();
      // A slowdown of a hundred times is not rare, so only quick kernels are tried.
      if (const double seconds = std::ranges::min(result.samples_ns) / 1e9;
          seconds < 0.005 && result.failures.empty()) {
        result.subnormal_slowdown =
            subnormal_slowdown(problem, candidate, test_vector, options, seconds);
      }
    });
    if (thrown) result.failures.push_back(*thrown);
    for (Failure& failure : result.failures) failure.candidate = candidate.choice;
    return result;
  }

  // Variants of one problem are timed in a row, on one reference.
  struct Timed {
    std::string key;
    Numerics numerics;
    TestVector test_vector;
  };

  Channel& channel_;
  std::optional<Timed> timed_;
  std::chrono::steady_clock::time_point last_sign_;
};

void become_disposable() {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  for (const int file : {kWorkerSocket, kWorkerArena}) fcntl(file, F_SETFD, FD_CLOEXEC);
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  // If memory runs out, the system should take a worker and not the driver.
  std::ofstream("/proc/self/oom_score_adj") << 1000;
}

}  // namespace

std::unique_ptr<Problem> problem_with(const Op& op, const std::string& text,
                                      const std::vector<std::string>& tensors) {
  auto problem = parse_problem(op, text);
  if (tensors.empty()) return problem;
  std::map<std::string, Array> arrays;
  for (const std::string& tensor : tensors) {
    const std::size_t equals = tensor.find('=');
    if (equals == std::string::npos)
      throw InputError(fmt::format("--tensor reads NAME=FILE.npy, not '{}'", tensor));
    if (!arrays
             .emplace(lower_case(tensor.substr(0, equals)),
                      read_npy(tensor.substr(equals + 1), false))
             .second) {
      throw InputError(fmt::format("--tensor gives {} twice", tensor.substr(0, equals)));
    }
  }
  return with_user_inputs(std::move(problem), std::move(arrays));
}

void replay(std::string request_text) {
  const auto request = from_json<Request>(std::move(request_text), "request");
  const AnyVariant& variant = find_variant(request.op, request.variants.at(0));
  if (request.shapes.empty()) {
    const double factor = 1;
    double product = 0;
    variant.target.device().multiply(&factor, &factor, &product, 1, 1, 1);
  }
  for (const ShapeText& shape : request.shapes) {
    const auto problem = problem_with(*variant.op, shape.text, request.tensors);
    const Inputs inputs = ordinary_inputs(*problem, variant.numerics, Random(request.seed));
    // Returns how many candidates there are. Timed memory has no margins, so the tool knows each
    // buffer's exact bounds.
    const auto run = [&](int choice) {
      Stage stage(variant, *problem, inputs, {Placement::timed, request.threads, choice});
      stage.run();
      return stage.candidates();
    };
    const int candidates = run(request.only_choice ? request.choice : 0);
    for (int choice = 1; choice < candidates && !request.only_choice; ++choice) run(choice);
  }
}

void serve(const std::string& build) {
  become_disposable();
  // Keeps freed tensors for the next probe: faulting fresh pages in costs more than the reference.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);

  Channel channel(kWorkerSocket);
  report_crashes_to(channel);
  Hello hello;
  hello.version = own_version();
  try {
    hello = introduce(build);
  } catch (const std::exception& error) {
    hello.error = error.what();
  }
  channel.send(to_json(hello));

  Server server(channel);
  while (!channel.closed()) {
    const auto line = channel.receive(-1);
    if (!line) continue;
    Reply reply;
    try {
      const auto thrown =
          failure_from([&] { reply = server.answer(from_json<Request>(*line, "request")); });
      if (thrown) reply.error = "the harness " + thrown->message;
    } catch (const DeviceLost& lost) {
      reply.device_lost = lost.what();
    }
    reply.done = true;
    channel.send(to_json(reply));
  }
}

}  // namespace kg
