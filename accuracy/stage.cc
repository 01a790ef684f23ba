#include "accuracy/stage.h"

#include <fmt/format.h>
#include <malloc.h>

#include <cfenv>
#include <cstring>
#include <stdexcept>

#include "accuracy/thread_pool.h"

namespace kg {
namespace {

// Not the inputs' canary, or a copy that overran both would leave no trace.
constexpr std::byte kOutputCanary{0xfd};

// Rounding, flush-to-zero and trap settings, without the sticky status flags.
std::uint64_t fp_controls(const std::fenv_t& state) {
#ifdef __x86_64__
  return (std::uint64_t{state.__control_word} << 32U) | (state.__mxcsr & ~0x3fU);
#else
  return state.__fpcr;
#endif
}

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

}  // namespace

Stage::Stage(const AnyVariant& variant, const Problem& problem, const Inputs& inputs,
             const StageOptions& options)
    : variant_(variant),
      inputs_(inputs),
      options_(options),
      device_(options.device ? *options.device : variant.target.device()) {
  const Signature signature = problem.signature(variant.numerics);
  Binding all{.inputs = {}, .quantization = inputs.quantization};
  Binding constants = all;
  device_.batch([&] {
    for (std::size_t i = 0; i < signature.inputs.size(); ++i) {
      const Staged& staged = operands_.emplace_back(place(signature.inputs[i], kPoison));
      upload(staged, inputs.tensors[i].view().bytes());
      all.inputs.push_back(staged.buffer.size() == 0 ? nullptr : staged.buffer.data());
      constants.inputs.push_back(staged.operand.role == Operand::Role::constant ? all.inputs[i]
                                                                                : nullptr);
    }
    all.output = operands_.emplace_back(place(signature.output, kOutputCanary)).buffer.data();
  });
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

Stage::Staged Stage::place(const Operand& operand, std::byte canary) const {
  const Arrangement arrangement(operand, variant_.layout);
  const Needs needs{std::max(variant_.needs.alignment, traits(operand.format).bytes),
                    variant_.needs.over_read};
  return {operand, arrangement,
          Buffer(device_, arrangement.stored_bytes(), options_.placement, needs, canary)};
}

void Stage::upload(const Staged& staged, std::span<const std::byte> dense) {
  if (dense.empty()) return;
  if (staged.arrangement.is_dense()) return staged.buffer.write(dense);
  staged.buffer.write(staged.arrangement.store(dense, kPoison));
}

void Stage::keeping_fp_state(const std::function<void()>& work) {
  std::fenv_t before{};
  std::fenv_t after{};
  std::fegetenv(&before);
  try {
    work();
  } catch (...) {
    std::fesetenv(&before);
    throw;
  }
  std::fegetenv(&after);
  std::fesetenv(&before);
  changed_fp_state_ |= fp_controls(before) != fp_controls(after);
}

void Stage::spoil(std::byte poison) {
  poison_ = poison;
  device_.batch([&] {
    operands_.back().buffer.fill(poison);
    for (const Buffer& workspace : workspaces_) workspace.fill(poison);
  });
}

void Stage::run(std::byte poison) {
  spoil(poison);
  const PoisonedHeap heap(poison);
  keeping_fp_state([&] { device_.call(call_); });
}

void Stage::run_on_other_data() {
  std::vector<std::size_t> changed;
  for (std::size_t i = 0; i < inputs_.tensors.size(); ++i) {
    const Operand& operand = operands_[i].operand;
    const bool is_live = operand.role == Operand::Role::activation || !variant_.prepares;
    if (!is_live || operand.size() == 0) continue;
    // Reversed, and for activations with the top bit flipped: other data of the same kind.
    const auto dense = inputs_.tensors[i].view().bytes();
    const Index element = traits(operand.format).bytes;
    std::vector<std::byte> other(dense.size());
    for (Index at = 0; at < std::ssize(dense); at += element) {
      std::copy_n(dense.end() - at - element, element, &other[at]);
      if (operand.role == Operand::Role::activation) other[at + element - 1] ^= std::byte{0x80};
    }
    upload(operands_[i], other);
    changed.push_back(i);
  }
  run();
  for (const std::size_t i : changed) upload(operands_[i], inputs_.tensors[i].view().bytes());
}

std::string Stage::stream_misuse() {
  if (device_.is_host() || is_synchronous()) return "";
  spoil(kOtherPoison);
  std::string misuse = device_.call_without_stream(call_);
  const auto is_untouched = [](const Buffer& buffer) { return buffer.holds(kOtherPoison); };
  if (!misuse.empty() ||
      (is_untouched(operands_.back().buffer) && std::ranges::all_of(workspaces_, is_untouched))) {
    return misuse;
  }
  return "it works outside context.stream(), where nothing times the work or waits for it";
}

double Stage::time(Index calls) {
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
  for (const Staged& staged : std::span(operands_).first(operands_.size() - 1))
    buffers.push_back(&staged.buffer);
  for (const Buffer& buffer : kept_) buffers.push_back(&buffer);
  return buffers;
}

TensorView Stage::output() {
  const Staged& staged = operands_.back();
  const auto stored = staged.buffer.read(downloaded_);
  if (staged.arrangement.is_dense()) {
    return {staged.operand.format, staged.operand.size(), stored.data()};
  }
  rearranged_ = staged.arrangement.load(stored);
  return rearranged_.view();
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
  // The operands come first, in their order.
  std::vector<Watched> watched;
  const Staged& output = operands_.back();
  device_.batch([&] {
    const auto watch = [&](const Buffer& buffer, std::string_view name, bool with_contents) {
      watched.push_back({&buffer, name, buffer.snapshot(with_contents)});
    };
    for (const Staged& staged : operands_) {
      if (staged.buffer.size() == 0) {
        watched.push_back({&staged.buffer, staged.operand.name, {}});  // The kernel got null.
      } else {
        watch(staged.buffer, staged.operand.name,
              &staged != &output || !output.arrangement.is_dense());
      }
    }
    for (const Buffer& buffer : kept_) watch(buffer, "memory from allocate()", false);
    for (const Buffer& buffer : workspaces_) watch(buffer, "its workspace", false);
  });
  for (const auto& [buffer, name, snapshot] : watched) {
    const std::string where = buffer->trespass(snapshot);
    if (!where.empty()) report(FailureKind::out_of_bounds, fmt::format("wrote {} {}", where, name));
  }

  for (std::size_t i = 0; i < inputs_.tensors.size(); ++i) {
    const auto& [operand, arrangement, buffer] = operands_[i];
    const auto dense = inputs_.tensors[i].view().bytes();
    const auto stored = watched[i].snapshot.contents;
    if (arrangement.is_dense() ? !same_bytes(stored, dense)
                               : !same_bytes(stored, arrangement.store(dense, kPoison))) {
      report(FailureKind::input_modified, fmt::format("changed its input {}", operand.name));
    }
  }
  if (!output.arrangement.is_dense() &&
      !output.arrangement.gaps_hold(watched[operands_.size() - 1].snapshot.contents, poison_)) {
    report(FailureKind::out_of_bounds, "wrote between the rows of " + output.operand.name);
  }
  if (changed_fp_state_) {
    report(FailureKind::fp_state, "left the rounding mode or flush-to-zero setting changed");
  }
  return failures;
}

int Stage::threads() {
  used_threads_ = true;
  return options_.threads;
}

void Stage::parallel_for(Index tasks, const std::function<void(Index, int)>& work) {
  run_in_parallel(threads(), tasks, work);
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
