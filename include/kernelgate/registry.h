// Every variant in this program, with its types erased. This is all that the runners see.
#pragma once
#include <functional>
#include <span>
#include <string>
#include <vector>

#include <kernelgate/context.h>
#include <kernelgate/needs.h>
#include <kernelgate/op.h>
#include <kernelgate/size_rule.h>
#include <kernelgate/target.h>

#pragma GCC visibility push(default)
namespace kg {

// How images are stored. Filters are [out, taps..., in], or [out, in, taps...] under nchw.
// nc4hw4 is [batch, channels / 4, pixels..., 4], with zeros in the input's spare channels.
enum class Layout : std::uint8_t { nhwc, nchw, nc4hw4 };

// An operand as it lies in the device's memory.
struct BoundOperand {
  std::string name;
  Format format = f32;
  void* data = nullptr;
  Index row_stride = 0;  // In elements.
};

// Device addresses in the order of the Signature; null for an operand that is absent or hidden.
struct Binding {
  std::vector<const void*> inputs;
  void* output = nullptr;
  Quantization quantization = {};
  std::vector<void*> more_outputs = {};
  std::span<const BoundOperand> operands = {};  // All of them. They outlive the kernel's calls.

  // The input at that position.
  template <class T>
  const T* input(std::size_t index) const {
    return static_cast<const T*>(inputs[index]);
  }
};

// Throws std::invalid_argument if there is none of that name.
const BoundOperand& find_operand(std::span<const BoundOperand> operands, std::string_view name);
// Its address. Throws std::invalid_argument also if it has another format.
void* operand_data(std::span<const BoundOperand> operands, std::string_view name, Format format);

// A Variant, whose members these mirror.
struct AnyVariant {
  const Op* op = nullptr;
  std::string name;
  Target target = any_cpu;
  bool peer = false;
  Numerics numerics;
  Features supports;
  Layout layout = Layout::nhwc;
  Needs needs;
  std::vector<SizeRule> takes = {};
  bool prepares = false;  // It may keep what it derives from constants.
  bool checks_every_candidate = true;
  std::function<const char*(const Problem&)> rejects;
  // Prepares on `constants` and returns one call on `all`. Empty if neither or both of `run` and
  // `prepare` were given.
  std::function<std::function<void()>(const Problem&, const Binding& constants, const Binding& all,
                                      Context&)>
      bind;
  std::string source;  // file:line of the registration.

  // Why it will not run `problem`; empty if it will.
  std::string declines(const Problem& problem) const;
};

// Before `main` starts. Mistakes are reported later, by registered_variants.
void add_to_registry(AnyVariant variant);

// Sorted by op and name. Throws InputError if there is none, or a registration is mistaken.
const std::vector<AnyVariant>& registered_variants();

// Throws InputError, which lists the op's variants.
const AnyVariant& find_variant(std::string_view op, std::string_view name);

// Sorts `variants`, and throws InputError for the first mistake among them.
void validate(std::vector<AnyVariant>& variants);

}  // namespace kg
#pragma GCC visibility pop
