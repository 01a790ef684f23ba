// Makes a suite of our CUDA variants quick enough to go through all of ci/gpu.sh on a CPU. Each
// prepares and launches as usual, but its kernels are skipped and the reference gives its output.
// So this checks no kernel: it is for counting what the harness asks of a GPU.
//
// Under a name that ends in "peers", the variants stand in for cuDNN's.
#include <cerrno>
#include <cstring>
#include <map>

#include <kernelgate/cuda.h>
#include <kernelgate/hash.h>
#include <kernelgate/reference_device.h>

#include "accuracy/harness/layout.h"
#include "cuda/emulator/tally.h"
#include "kernels/core/forwarding_device.h"

namespace kg::emulator {
namespace {

// Roughly an H100 under a middling kernel.
constexpr double kLeastSeconds = 2e-6, kOperationsPerSecond = 2e14, kBytesPerSecond = 1.5e12;
constexpr double kFp64OperationsPerSecond = 1e13;
constexpr int kCudnnCandidates = 32;

class StandInDevice final : public ForwardingDevice {
 public:
  StandInDevice() : ForwardingDevice(cuda_device()) {}

  void multiply(const double* a, const double* b, double* c, Index m, Index n, Index k) override {
    skip_kernels(kLeastSeconds + 2 * static_cast<double>(m * n * k) / kFp64OperationsPerSecond);
    ForwardingDevice::multiply(a, b, c, m, n, k);
    const Emulating emulating;
    host_device().multiply(a, b, c, m, n, k);
  }
};

Device& stand_in_device() {
  static StandInDevice device;
  return device;
}

double modelled_seconds(const Problem& problem, const Signature& signature) {
  Index elements = signature.output.size();
  for (const Operand& input : signature.inputs) elements += input.size();
  const auto bytes = static_cast<double>(elements * traits(signature.output.format).bytes);
  return std::max(
      {kLeastSeconds, problem.operations() / kOperationsPerSecond, bytes / kBytesPerSecond});
}

// The emulator's memory is the host's.
void write_answer(const Op& op, const Problem& problem, const Signature& signature,
                  const Binding& binding) {
  const Emulating emulating;
  const auto stored = [&](std::size_t i) {
    return std::span(static_cast<const std::byte*>(binding.inputs[i]),
                     Arrangement(signature.inputs[i], Layout::nhwc).stored_bytes());
  };
  std::uint64_t digest =
      hash(op.name + problem.text() + std::string(name_of(signature.output.format)));
  for (std::size_t i = 0; i < signature.inputs.size(); ++i) digest = hash(stored(i), digest);

  static std::map<std::uint64_t, Tensor> answers;
  if (!answers.contains(digest)) {
    ++tally().references;
    Reals reals;
    for (std::size_t i = 0; i < signature.inputs.size(); ++i) {
      const Arrangement arrangement(signature.inputs[i], Layout::nhwc);
      reals.push_back(arrangement.load(stored(i)).view().values());
    }
    const ReferenceDevice on_host(host_device());
    const std::vector<double> values = problem.evaluate(reals);
    if (answers.size() > 2) answers.clear();
    answers[digest] = Tensor::generate(signature.output.format, std::ssize(values),
                                       [&](Index i) { return values[i]; });
  }
  auto* output = static_cast<std::byte*>(binding.output);
  const std::byte poison = *output;
  const auto answer =
      Arrangement(signature.output, Layout::nhwc).store(answers[digest].view().bytes(), poison);
  std::ranges::copy(answer, output);
}

void stand_in_for(AnyVariant& variant, bool as_peer) {
  variant.target.device = stand_in_device;
  if (as_peer) {
    variant.name.replace(variant.name.rfind("cuda"), std::strlen("cuda"), "cudnn");
    variant.peer = true;
    variant.checks_every_candidate = false;
  }
  variant.bind = [real = variant.bind, op = variant.op, numerics = variant.numerics, as_peer](
                     const Problem& problem, const Binding& constants, const Binding& all,
                     Context& context) {
    const Signature signature = problem.signature(numerics);
    if (as_peer) context.choose(kCudnnCandidates);
    return [call = real(problem, constants, all, context), op, &problem, signature, all, &context,
            seconds = modelled_seconds(problem, signature)] {
      skip_kernels(seconds);
      call();
      cudaStreamCaptureStatus status{};
      cudaStreamIsCapturing(stream_of(context), &status);
      if (status == cudaStreamCaptureStatusNone) write_answer(*op, problem, signature, all);
    };
  };
}

}  // namespace
}  // namespace kg::emulator

// The linker's --wrap puts this before `main`, and after every registration.
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)
extern "C" int __real_main(int argc, char** argv);
extern "C" int __wrap_main(int argc, char** argv) {
  const bool as_peers = std::string_view(program_invocation_short_name).ends_with("peers");
  for (const kg::AnyVariant& variant : kg::registered_variants())
    kg::emulator::stand_in_for(const_cast<kg::AnyVariant&>(variant), as_peers);
  return __real_main(argc, argv);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)
