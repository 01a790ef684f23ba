// The one path by which a kernel gets its memory and is called, for checking and for timing.
#pragma once
#include <map>
#include <optional>

#include "accuracy/buffer.h"
#include "accuracy/layout.h"
#include "kernels/record.h"

namespace kg {

// NaN in every float format. The other is an ordinary number in all formats.
inline constexpr std::byte kPoison{0xff};
inline constexpr std::byte kOtherPoison{0x3c};

struct StageOptions {
  Placement placement = Placement::at_end;
  int threads = 1;
  int choice = 0;
  bool cold = false;         // Timed calls find nothing in the caches.
  Device* device = nullptr;  // In place of the target's own.
};

class Stage final : public Context {
 public:
  // Uploads `inputs` and prepares the kernel. All three references must outlive the stage.
  Stage(const AnyVariant& variant, const Problem& problem, const Inputs& inputs,
        const StageOptions& options);
  Stage(const Stage&) = delete;
  Stage& operator=(const Stage&) = delete;
  ~Stage() override = default;

  // Fills the output, workspace and fresh heap with `poison`, and calls the kernel once.
  void run(std::byte poison = kPoison);
  // The same on different data at the same addresses, which it then restores.
  void run_on_other_data();
  // How the kernel misuses its stream; empty if it does not. The output is lost.
  std::string stream_misuse();
  // The seconds that so many calls take together.
  double time(Index calls);
  // Those of one call, from a short try.
  double rough_seconds();

  // Dense. Valid until the next call of any method.
  TensorView output();
  // What the kernel has damaged so far, besides its output.
  std::vector<Failure> damage() const;

  // The memory whose contents must last between calls: the inputs, and what `allocate` gave.
  std::vector<const Buffer*> lasting_buffers() const;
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
    Buffer buffer;
  };

  void* allocate_bytes(Index bytes, bool scratch) override;
  Staged place(const Operand& operand, std::byte canary) const;
  static void upload(const Staged& staged, std::span<const std::byte> dense);
  void spoil(std::byte poison);
  bool is_synchronous() const { return variant_.needs.synchronous && !device_.is_host(); }
  double time_synchronously(Index calls);
  void keeping_fp_state(const std::function<void()>& work);

  const AnyVariant& variant_;
  const Inputs& inputs_;
  StageOptions options_;
  Device& device_;
  std::vector<Staged> operands_;  // The inputs, then the output.
  std::vector<Buffer> kept_, workspaces_;
  std::size_t prepared_workspaces_ = 0, next_workspace_ = 0;
  std::byte poison_ = kPoison;
  bool used_threads_ = false, changed_fp_state_ = false;
  int candidates_ = 1;
  double prepare_seconds_ = 0;
  std::vector<std::byte> downloaded_;
  Tensor rearranged_;
  // Last, so that the kernel's state goes before its memory.
  std::function<void()> call_;
  std::map<Index, Timer> timers_;  // By their number of calls. Each may hold a graph.
};

}  // namespace kg
