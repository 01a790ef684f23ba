#include "accuracy/harness/stage.h"

#include <fmt/format.h>
#include <malloc.h>

#include <atomic>
#include <cfenv>
#include <cstring>
#include <numeric>
#include <stdexcept>

#include "accuracy/harness/floating_point.h"
#include "accuracy/harness/overlap_watch.h"
#include "accuracy/harness/thread_pool.h"

namespace kg {
namespace {

// Not the inputs' canary, or a copy that overran both would leave no trace.
constexpr std::byte kOutputCanary{0xfd};

// A huge number in every float format. A maximum passes over NaN, and not over this.
constexpr std::byte kHugePoison{0x7b};

// What lies around an input, and between its rows. Each probe has its own placement, so both kinds
// are met.
std::byte input_poison(Placement placement) {
  return placement == Placement::at_start ? kHugePoison : kPoison;
}

std::atomic<const Stage*> running_stage = nullptr;

// While it lives, malloc fills what it returns, apart from small blocks that a thread has cached.
class PoisonedHeap {
 public:
  // glibc takes the complement of the low byte, and reads 0 as off.
  explicit PoisonedHeap(std::byte poison) { mallopt(M_PERTURB, 0x100 + static_cast<int>(~poison)); }
  PoisonedHeap(const PoisonedHeap&) = delete;
  PoisonedHeap& operator=(const PoisonedHeap&) = delete;
  ~PoisonedHeap() { mallopt(M_PERTURB, 0); }
};

bool same_bytes(std::span<const std::byte> a, std::span<const std::byte> b) {
  return a.empty() || std::memcmp(a.data(), b.data(), a.size()) == 0;
}

// Or a kernel would read one type where the op stores another.
void require_declared_types(const Signature& signature, const Numerics& numerics) {
  std::vector<Operand> operands = signature.outputs();
  operands.append_range(signature.inputs);
  for (const OperandType& type : numerics.operand_types) {
    const auto found = std::ranges::find(operands, type.operand, &Operand::name);
    if (found == operands.end() || found->format != type.format) {
      throw std::invalid_argument(
          fmt::format(".types names '{}', and the op has no such operand that can be {}",
                      type.operand, name_of(type.format)));
    }
  }
  if (numerics.weight_blocks != nullptr &&
      std::ranges::none_of(operands,
                           [](const Operand& operand) { return operand.blocks != nullptr; }))
    throw std::invalid_argument("this op takes no weights in blocks");
}

// A block may be a structure of numbers up to four bytes wide.
Index natural_alignment(const Operand& operand) {
  return operand.blocks != nullptr ? std::gcd(operand.blocks->bytes, Index{4})
                                   : traits(operand.format).bytes;
}

std::span<const std::byte> dense_bytes(const Operand& operand, const Inputs& inputs,
                                       std::size_t position) {
  return (operand.blocks != nullptr ? inputs.blocks : inputs.tensors).at(position).view().bytes();
}

}  // namespace

Stage::Stage(const AnyVariant& variant, const Problem& problem, const Inputs& inputs,
             const StageOptions& options)
    : variant_(variant),
      inputs_(inputs),
      options_(options),
      device_(options.device ? *options.device : variant.target.device()) {
  const Signature signature = problem.signature(variant.numerics);
  require_declared_types(signature, variant.numerics);
  device_.batch([&] { place_operands(signature); });
  const Binding constants = binding(true, bound_for_prepare_);
  const Binding all = binding(false, bound_for_calls_);
  keeping_fp_state([&] {
    const auto bind = [&] { call_ = variant.bind(problem, constants, all, *this); };
    const double seconds = host_device().time([&] { device_.call(bind); }, 1);
    if (variant.prepares) prepare_seconds_ = seconds;
  });
  prepared_workspaces_ = workspaces_.size();
  if (!variant.prepares) {
    call_ = [this, call = std::move(call_)] {
      next_workspace_ = prepared_workspaces_;
      call();
    };
  }
}

void Stage::place_operands(const Signature& signature) {
  const std::vector<Operand> outputs = signature.outputs();
  for (const Operand& input : signature.inputs) {
    const bool is_in_out = std::ranges::contains(outputs, input.name, &Operand::aliases);
    staged_inputs_.push_back(
        place(input, is_in_out ? kOutputCanary : input_poison(options_.placement)));
    staged_inputs_.back().is_in_out = is_in_out;
    upload(staged_inputs_.size() - 1, inputs_);
  }
  for (const Operand& output : outputs) {
    if (output.aliases.empty()) {
      outputs_.push_back(place(output, kOutputCanary));
      continue;
    }
    const auto input = std::ranges::find(staged_inputs_, output.aliases,
                                         [](const Staged& staged) { return staged.operand.name; });
    if (input == staged_inputs_.end() || input->operand.role != Operand::Role::activation ||
        input->operand.format != output.format || input->operand.dims != output.dims) {
      throw std::invalid_argument(fmt::format(
          "{} can alias only an activation of its own type and dimensions, and '{}' is none",
          output.name, output.aliases));
    }
    outputs_.push_back({output, input->arrangement, input->buffer, true});
  }
}

Stage::Staged Stage::place(const Operand& operand, std::byte canary) const {
  const Arrangement arrangement(operand, variant_.layout);
  const Needs needs{std::max(variant_.needs.alignment, natural_alignment(operand)),
                    variant_.needs.over_read};
  return {operand, arrangement,
          std::make_shared<Buffer>(device_, arrangement.stored_bytes(), options_.placement, needs,
                                   canary)};
}

Binding Stage::binding(bool is_for_prepare, std::vector<BoundOperand>& operands) const {
  const auto bind = [&](const Staged& staged) {
    const Operand& operand = staged.operand;
    const bool is_hidden = is_for_prepare && operand.role != Operand::Role::constant;
    void* data = is_hidden || operand.size() == 0 ? nullptr : staged.buffer->data();
    const Index row = operand.dims.empty() ? 0 : operand.dims.back();
    operands.push_back({operand.name, operand.format, data, std::max(row, operand.row_stride)});
    return data;
  };
  Binding binding{.inputs = {}, .quantization = inputs_.quantization};
  for (const Staged& staged : staged_inputs_) binding.inputs.push_back(bind(staged));
  binding.output = bind(outputs_.front());
  for (const Staged& staged : std::span(outputs_).subspan(1))
    binding.more_outputs.push_back(bind(staged));
  binding.operands = operands;
  return binding;
}

std::byte Stage::gap_poison(const Staged& staged, bool is_output) const {
  if (is_output && !staged.is_in_out) return poison_;
  return input_poison(options_.placement);
}

void Stage::upload(std::size_t position, const Inputs& inputs) const {
  const Staged& staged = staged_inputs_[position];
  const auto dense = dense_bytes(staged.operand, inputs, position);
  if (dense.empty()) return;
  if (staged.arrangement.is_dense()) return staged.buffer->write(dense);
  staged.buffer->write(staged.arrangement.store(dense, gap_poison(staged, false)));
}

bool Stage::holds_input(std::size_t position, std::span<const std::byte> contents) const {
  const Staged& staged = staged_inputs_[position];
  const auto dense = dense_bytes(staged.operand, inputs_, position);
  if (staged.arrangement.is_dense()) return same_bytes(contents, dense);
  return same_bytes(contents, staged.arrangement.store(dense, gap_poison(staged, false)));
}

void Stage::restore_in_outs(const Inputs& inputs) const {
  for (std::size_t i = 0; i < staged_inputs_.size(); ++i) {
    if (staged_inputs_[i].is_in_out) upload(i, inputs);
  }
}

void Stage::keeping_fp_state(const std::function<void()>& work) {
  const std::fenv_t before = fp_environment();
  running_stage = this;
  try {
    work();
  } catch (...) {
    running_stage = nullptr;
    std::fesetenv(&before);
    throw;
  }
  running_stage = nullptr;
  if (fp_controls(fp_environment()) != fp_controls(before)) changed_fp_state_ = true;
  std::fesetenv(&before);
}

void Stage::poison_outputs(std::byte poison, const Inputs& inputs) {
  poison_ = poison;
  device_.batch([&] {
    for (const Staged& output : outputs_) {
      if (!output.is_in_out) output.buffer->fill(poison);
    }
    for (const Buffer& workspace : workspaces_) workspace.fill(poison);
    restore_in_outs(inputs);
  });
}

void Stage::call_poisoned(std::byte poison, const Inputs& inputs) {
  poison_outputs(poison, inputs);
  const PoisonedHeap heap(poison);
  keeping_fp_state([&] { device_.call(call_); });
}

void Stage::run(std::byte poison) { call_poisoned(poison, inputs_); }

// A kernel with `prepare` was promised that its constants stay.
void Stage::upload_changing(const Inputs& inputs) const {
  for (std::size_t i = 0; i < staged_inputs_.size(); ++i) {
    if (staged_inputs_[i].operand.role != Operand::Role::constant || !variant_.prepares)
      upload(i, inputs);
  }
}

void Stage::run_on(const Inputs& other) {
  upload_changing(other);
  call_poisoned(kPoison, other);
}

void Stage::run_after(const Inputs& other, std::byte poison) {
  run_on(other);
  upload_changing(inputs_);
  run(poison);
}

void Stage::run_on_own_result() {
  for (const Staged& output : outputs_) {
    if (output.is_in_out || !output.arrangement.is_dense()) continue;
    const Index size = output.operand.size();
    const Index bytes = traits(output.operand.format).bytes;
    const auto element = static_cast<Index>(Random(size).uniform(1) * static_cast<double>(size));
    device_.fill(output.buffer->data() + element * bytes, kHugePoison, bytes);
  }
  restore_in_outs(inputs_);
  keeping_fp_state([&] { device_.call(call_); });
}

double Stage::time_on(const Inputs& other) {
  for (std::size_t i = 0; i < staged_inputs_.size(); ++i) {
    // Other indices would reach other memory, which is slower the first time.
    if (staged_inputs_[i].operand.role == Operand::Role::activation) upload(i, other);
  }
  double seconds = 0;
  // Not a graph's time, which leaves out what the host does.
  Device& clock = device_.is_host() ? device_ : host_device();
  keeping_fp_state([&] { seconds = clock.time([this] { device_.call(call_); }, 1); });
  return seconds;
}

bool Stage::is_untouched_since_poisoning() const {
  std::vector<std::byte> spare;
  for (std::size_t i = 0; i < staged_inputs_.size(); ++i) {
    const Staged& input = staged_inputs_[i];
    if (input.is_in_out && !holds_input(i, input.buffer->read(spare))) return false;
  }
  return std::ranges::all_of(outputs_,
                             [&](const Staged& output) {
                               return output.is_in_out || output.buffer->holds(poison_);
                             }) &&
         std::ranges::all_of(workspaces_,
                             [&](const Buffer& buffer) { return buffer.holds(poison_); });
}

std::string Stage::stream_misuse() {
  if (device_.is_host() || is_synchronous()) return "";
  poison_outputs(kOtherPoison, inputs_);
  std::string misuse = device_.call_without_stream(call_);
  if (!misuse.empty() || is_untouched_since_poisoning()) return misuse;
  return "it works outside context.stream(), where nothing times the work or waits for it";
}

double Stage::time(Index calls) {
  restore_in_outs(inputs_);
  double seconds = 0;
  keeping_fp_state([&] {
    if (is_synchronous()) {
      seconds = time_synchronously(calls);
    } else if (options_.cold) {
      for (Index i = 0; i < calls; ++i) seconds += device_.time_cold(call_);
    } else {
      if (!timers_.contains(calls)) timers_[calls] = device_.timer(call_, calls);
      seconds = timers_[calls]();
    }
  });
  return seconds;
}

// Each call ends in a wait, or those on several streams would overlap.
double Stage::time_synchronously(Index calls) {
  const std::function<void()> call_and_wait = [this] { device_.call(call_); };
  double seconds = 0;
  for (Index i = 0; i < calls; ++i) {
    if (options_.cold) device_.time_cold([] {});  // Only to empty the caches.
    seconds += host_device().time(call_and_wait, 1);
  }
  return seconds;
}

double Stage::rough_seconds() {
  constexpr double kShortestSeconds = 1e-8;
  const double alone = std::max(time(1), kShortestSeconds);
  if (device_.is_host() || options_.cold) return alone;
  // A device's timer adds several microseconds, which is more than a small kernel takes.
  constexpr double kSpanSeconds = 2e-4;
  const Index calls = std::clamp<Index>(static_cast<Index>(kSpanSeconds / alone), 1, 100);
  return std::max(time(calls) / static_cast<double>(calls), kShortestSeconds);
}

std::vector<const Buffer*> Stage::lasting_buffers() const {
  std::vector<const Buffer*> buffers;
  for (const Staged& input : staged_inputs_) {
    if (!input.is_in_out) buffers.push_back(input.buffer.get());
  }
  for (const Buffer& buffer : kept_) buffers.push_back(&buffer);
  return buffers;
}

Index Stage::workspace_bytes() const {
  Index bytes = 0;
  for (const Buffer& buffer : workspaces_) bytes += buffer.size();
  return bytes;
}

std::string Stage::place_of(const void* address) {
  const Stage* stage = running_stage;
  if (stage == nullptr) return "";
  // As far as a buffer's guard pages reach.
  Index least = Index{2} << 20;
  std::string place;
  const auto consider = [&](const Buffer& buffer, std::string_view name) {
    if (buffer.size() == 0 || buffer.distance_to(address) >= least) return;
    least = buffer.distance_to(address);
    place = fmt::format("byte {} of {}, which has {} bytes", buffer.offset_of(address), name,
                        buffer.size());
    if (!stage->device_.is_host()) place += " on the device";
  };
  for (const Staged& input : stage->staged_inputs_) consider(*input.buffer, input.operand.name);
  for (const Staged& output : stage->outputs_) consider(*output.buffer, output.operand.name);
  for (const Buffer& buffer : stage->kept_) consider(buffer, "memory from allocate()");
  for (const Buffer& buffer : stage->workspaces_) consider(buffer, "its workspace");
  return place;
}

TensorView Stage::output(std::size_t position) {
  const Staged& staged = outputs_[position];
  const auto stored = staged.buffer->read(downloaded_);
  if (staged.arrangement.is_dense()) {
    return {staged.operand.format, staged.operand.size(), stored.data()};
  }
  rearranged_ = staged.arrangement.load(stored);
  return rearranged_.view();
}

std::uint64_t Stage::digest() {
  std::uint64_t digest = 0;
  for (std::size_t i = 0; i < outputs_.size(); ++i) digest = hash(output(i).bytes(), digest);
  return digest;
}

std::vector<Failure> Stage::damage() const {
  std::vector<Failure> failures;
  const auto report = [&](FailureKind kind, std::string message) {
    failures.push_back({.kind = kind, .message = std::move(message)});
  };
  struct Watched {
    const Buffer* buffer;
    std::string_view name;
    Buffer::Snapshot snapshot;
  };
  // The inputs come first and the outputs next, in their order.
  std::vector<Watched> watched;
  device_.batch([&] {
    const auto watch = [&](const Buffer& buffer, std::string_view name, bool with_contents) {
      watched.push_back({&buffer, name, buffer.snapshot(with_contents)});
    };
    for (const Staged& input : staged_inputs_) {
      // The kernel got null for an absent one, and an in-out one is watched as an output.
      if (input.buffer->size() == 0 || input.is_in_out) {
        watched.push_back({input.buffer.get(), input.operand.name, {}});
      } else {
        watch(*input.buffer, input.operand.name, true);
      }
    }
    for (const Staged& output : outputs_)
      watch(*output.buffer, output.operand.name, !output.arrangement.is_dense());
    for (const Buffer& buffer : kept_) watch(buffer, "memory from allocate()", false);
    for (const Buffer& buffer : workspaces_) watch(buffer, "its workspace", false);
  });
  for (const auto& [buffer, name, snapshot] : watched) {
    const std::string where = buffer->canary_damage(snapshot);
    if (!where.empty()) report(FailureKind::out_of_bounds, fmt::format("wrote {} {}", where, name));
  }

  for (std::size_t i = 0; i < staged_inputs_.size(); ++i) {
    const Staged& input = staged_inputs_[i];
    if (!input.is_in_out && !holds_input(i, watched[i].snapshot.contents))
      report(FailureKind::input_modified, "changed its input " + input.operand.name);
  }
  for (std::size_t i = 0; i < outputs_.size(); ++i) {
    const auto contents = watched[staged_inputs_.size() + i].snapshot.contents;
    if (!outputs_[i].arrangement.gaps_hold(contents, gap_poison(outputs_[i], true)))
      report(FailureKind::out_of_bounds, "wrote between the rows of " + outputs_[i].operand.name);
  }
  if (!overlap_.empty()) report(FailureKind::race, overlap_);
  if (changed_fp_state_) {
    report(FailureKind::fp_state, "left the rounding mode or flush-to-zero setting changed");
  }
  return failures;
}

int Stage::threads() {
  // Tasks may ask too. They then only read, since `parallel_for` has asked before them.
  if (!used_threads_) used_threads_ = true;
  return options_.threads;
}

void Stage::parallel_for(Index tasks, const std::function<void(Index, int)>& work) {
  if (options_.tasks_in_turn && !is_in_task()) return run_tasks_in_turn(tasks, work);
  if (run_in_parallel(threads(), tasks, work).changed_fp_controls) changed_fp_state_ = true;
}

void Stage::run_tasks_in_turn(Index tasks, const std::function<void(Index, int)>& work) {
  // Each thread's turn scans the buffers whole.
  constexpr Index kMostScannedOutput = Index{1} << 26, kMostScannedWorkspace = Index{1} << 21;
  const Index shares = std::min<Index>(threads(), tasks);
  // Atomic additions are what most kernels that are not deterministic do.
  const bool is_watched = shares > 1 && device_.is_host() && numerics().arithmetic.deterministic;
  std::vector<OverlapWatch> watches;
  for (const Staged& output : outputs_) {
    if (is_watched && shares * output.buffer->size() <= kMostScannedOutput)
      watches.emplace_back(OverlapWatch::Kind::output, output.operand.name,
                           std::span(output.buffer->data(), output.buffer->size()));
  }
  for (const Buffer& buffer : workspaces_) {
    if (is_watched && shares * buffer.size() <= kMostScannedWorkspace)
      watches.emplace_back(OverlapWatch::Kind::workspace, "its workspace",
                           std::span(buffer.data(), buffer.size()));
  }
  const auto after_share = [&](int thread) {
    for (OverlapWatch& watch : watches) watch.after_share(thread);
  };
  if (run_in_turn(threads(), tasks, work, after_share).changed_fp_controls)
    changed_fp_state_ = true;
  for (OverlapWatch& watch : watches) {
    if (std::string overlap = watch.finish(); !overlap.empty()) overlap_ = std::move(overlap);
  }
}

int Stage::choose(int candidates) {
  if (candidates < 1) throw std::runtime_error("the kernel offers no candidate to choose from");
  candidates_ = std::max(candidates_, candidates);
  // Other zero points or thread counts can leave fewer candidates than the timed probe has.
  return options_.choice < candidates ? options_.choice : 0;
}

void* Stage::allocate_bytes(Index bytes, bool scratch) {
  if (scratch && call_ && variant_.prepares) {
    throw std::logic_error("a kernel with .prepare asks for its workspace there");
  }
  std::vector<Buffer>& buffers = scratch ? workspaces_ : kept_;
  const std::size_t index = scratch ? next_workspace_++ : kept_.size();
  if (index < buffers.size() && buffers[index].size() >= bytes) return buffers[index].data();

  const Needs needs{std::max<Index>(variant_.needs.alignment, device_.is_host() ? 64 : 256),
                    variant_.needs.over_read};
  device_.batch([&] {
    Buffer buffer(device_, bytes, options_.placement, needs, kOutputCanary);
    buffer.fill(poison_);
    if (index < buffers.size()) {
      buffers[index] = std::move(buffer);
    } else {
      buffers.push_back(std::move(buffer));
    }
  });
  return buffers[index].data();
}

}  // namespace kg
