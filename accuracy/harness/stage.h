// The one path by which a kernel gets its memory and is called, for checking and for timing.
#pragma once
#include <map>
#include <optional>

#include "accuracy/harness/buffer.h"
#include "accuracy/harness/layout.h"
#include "kernels/core/error_stats.h"
#include "kernels/core/failure.h"

namespace kg {

// NaN in every float format. The other is an ordinary number in all formats.
inline constexpr std::byte kPoison{0xff};
inline constexpr std::byte kOtherPoison{0x3c};

struct StageOptions {
  Placement placement = Placement::at_end;
  int threads = 1;
  int choice = 0;
  bool cold = false;           // Timed calls find nothing in the caches.
  Device* device = nullptr;    // In place of the target's own.
  bool tasks_in_turn = false;  // One thread plays them all, and overlapping writes are looked for.
};

class Stage final : public Context {
 public:
  // Uploads `inputs` and prepares the kernel. All three references must outlive the stage.
  Stage(const AnyVariant& variant, const Problem& problem, const Inputs& inputs,
        const StageOptions& options);
  Stage(const Stage&) = delete;
  Stage& operator=(const Stage&) = delete;
  ~Stage() override = default;

  // Fills the outputs, workspace and fresh heap with `poison`, gives in-out operands their values
  // again, and calls the kernel once.
  void run(std::byte poison = kPoison);
  // Runs on `other` at the same addresses, and then on the stage's own inputs. A kernel that
  // remembers its first call is left with the wrong result.
  void run_after(const Inputs& other, std::byte poison = kPoison);
  // Calls the kernel on `other` at the same addresses, which then keep it.
  void run_on(const Inputs& other);
  // Calls the kernel on all that the last call left, but for one element of each output. A kernel
  // that finds its work done leaves that element wrong.
  void run_on_own_result();
  // The seconds of one call on the activations of `other`, which the stage then keeps.
  double time_on(const Inputs& other);
  // How the kernel misuses its stream; empty if it does not. The output is lost.
  std::string stream_misuse();
  // The seconds that so many calls take together. In-out operands get their values before the
  // first; each later call works on what the one before it left.
  double time(Index calls);
  // Those of one call, from a short try.
  double rough_seconds();

  const Numerics& numerics() const { return variant_.numerics; }
  std::size_t output_count() const { return outputs_.size(); }
  const Operand& output_operand(std::size_t position) const { return outputs_[position].operand; }
  bool works_in_place() const { return std::ranges::any_of(outputs_, &Staged::is_in_out); }
  // Dense. Valid until the next call of a method that is not const.
  TensorView output(std::size_t position = 0);
  // Of all the outputs.
  std::uint64_t digest();
  // What the kernel has damaged so far, besides its outputs.
  std::vector<Failure> damage() const;

  // The memory whose contents must last between calls: the inputs that the kernel only reads, and
  // what `allocate` gave.
  std::vector<const Buffer*> lasting_buffers() const;
  Index workspace_bytes() const;
  // For a crash: where an address lies among the buffers of the kernel that is running, such as
  // "byte 4096 of c, which has 4096". Empty if none is running, or none is near.
  static std::string place_of(const void* address);
  double prepare_seconds() const { return prepare_seconds_; }
  bool used_threads() const { return used_threads_; }
  // Then work on other threads is no sign that the kernel has threads of its own.
  bool may_use_lent_threads() const {
    return !device_.is_host() || (used_threads_ && options_.threads > 1);
  }
  int candidates() const { return candidates_; }

  int threads() override;
  void parallel_for(Index tasks, const std::function<void(Index, int)>& work) override;
  int choose(int candidates) override;
  Device& device() override { return device_; }

 private:
  struct Staged {
    Operand operand;
    Arrangement arrangement;
    std::shared_ptr<Buffer> buffer;  // An in-out operand is an input and an output with one buffer.
    bool is_in_out = false;
  };

  void* allocate_bytes(Index bytes, bool scratch) override;
  void place_operands(const Signature& signature);
  Staged place(const Operand& operand, std::byte canary) const;
  Binding binding(bool is_for_prepare, std::vector<BoundOperand>& operands) const;
  std::byte gap_poison(const Staged& staged, bool is_output) const;
  void upload(std::size_t position, const Inputs& inputs) const;
  bool holds_input(std::size_t position, std::span<const std::byte> contents) const;
  void restore_in_outs(const Inputs& inputs) const;
  void poison_outputs(std::byte poison, const Inputs& inputs);
  void call_poisoned(std::byte poison, const Inputs& inputs);
  bool is_untouched_since_poisoning() const;
  bool is_synchronous() const { return variant_.needs.synchronous && !device_.is_host(); }
  double time_synchronously(Index calls);
  void upload_changing(const Inputs& inputs) const;
  void run_tasks_in_turn(Index tasks, const std::function<void(Index, int)>& work);
  void keeping_fp_state(const std::function<void()>& work);

  const AnyVariant& variant_;
  const Inputs& inputs_;
  StageOptions options_;
  Device& device_;
  std::vector<Staged> staged_inputs_, outputs_;
  std::vector<BoundOperand> bound_for_prepare_, bound_for_calls_;
  std::vector<Buffer> kept_, workspaces_;
  std::size_t prepared_workspaces_ = 0, next_workspace_ = 0;
  std::byte poison_ = kPoison;
  bool used_threads_ = false, changed_fp_state_ = false;
  std::string overlap_;
  int candidates_ = 1;
  double prepare_seconds_ = 0;
  std::vector<std::byte> downloaded_;
  Tensor rearranged_;
  // Last, so that the kernel's state goes before its memory.
  std::function<void()> call_;
  std::map<Index, Timer> timers_;  // By their number of calls. Each may hold a graph.
};

}  // namespace kg
