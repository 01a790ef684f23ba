// Registering a kernel:
//
//   #include <kernelgate/kernelgate.h>
//
//   static const kg::Registration acme = kg::Variant<kg::MatMul, float>{
//       .name = "f32_acme",
//       .run = [](auto& x, auto&) { acme_matmul(x.a, x.b, x.c, x.shape.m, x.shape.n, x.shape.k); },
//   };
//
// Never compile a registration with instruction-set flags: it runs before any CPU check.
#pragma once
#include <functional>
#include <source_location>
#include <string>
#include <utility>

#include <kernelgate/encoding.h>
#include <kernelgate/registry.h>

#pragma GCC visibility push(default)
namespace kg {

// A std::function that answers a wrong signature with one sentence.
template <class Signature>
struct Callback : std::function<Signature> {
  Callback() = default;
  template <class Function>
  Callback(Function function) {
    constexpr bool kFits = std::is_constructible_v<std::function<Signature>, Function>;
    static_assert(kFits,
                  "wrong signature: .run takes (const auto& args, auto& context); .prepare takes "
                  "the same and returns a closure over (const auto& args); .rejects takes (const "
                  "auto& shape) and returns const char*");
    if constexpr (kFits) std::function<Signature>::operator=(std::move(function));
  }
};

// What a kernel is called with: its op's arguments, which the op's header lists, and these.
template <class OpArgs>
class KernelArgs : public OpArgs {
 public:
  template <class Shape>
  KernelArgs(const Shape& problem, const Binding& binding)
      : OpArgs(problem, binding), operands_(binding.operands) {}

  // By name, for one that `types` gave a type of its own. Throws unless T is its type.
  template <class T>
  T* operand(std::string_view name) const {
    return static_cast<T*>(operand_data(operands_, name, format_of<std::remove_const_t<T>>()));
  }
  // Elements from one row of that operand to the next. It exceeds the row's length only for a
  // variant that supports `padded_rows` or `strides`.
  Index row_stride(std::string_view name) const { return find_operand(operands_, name).row_stride; }

 private:
  std::span<const BoundOperand> operands_;
};

// One implementation of an op. Activations have the type Input, constants the type Weights, and
// results the type Output.
template <class OpType, class Input, class Weights = Input, class Output = Input>
struct Variant {
  using Shape = typename OpType::Shape;
  using Args = KernelArgs<typename OpType::template Args<Input, Weights, Output>>;
  using Run = std::function<void(const Args&)>;
  static_assert(std::is_destructible_v<Args>);  // So that the op checks the types here.

  static_assert(!BlockType<Input> && !BlockType<Output>, "only weights can be in blocks");

  std::string name = {};  // Letters, digits and '_'. No other variant of the op has it.
  Target target = any_cpu;
  // A vendor library, which picks its code by machine: held to its limits, not to a baseline.
  bool peer = false;
  // A peer whose autotuning candidates are its vendor's list for each shape may turn this off. It
  // is then checked on the first of them, and on the one that is timed.
  bool checks_every_candidate = true;
  // Operands with other types than the template's, such as {{"bias", kg::f32}}. The kernel gets
  // them from `operand`.
  std::vector<OperandType> types = {};
  Arithmetic arithmetic = {};
  Features supports = {};  // Problems that need others are declined.
  Layout layout = Layout::nhwc;
  Needs needs = {};
  std::vector<SizeRule> takes = {};
  // Why it cannot run a shape, or null. The sweep then looks for one nearby that it can.
  Callback<const char*(const Shape&)> rejects = {};
  // Give one of these two. `prepare` is not timed, and its activation and output pointers are null.
  Callback<void(const Args&, Context&)> run = {};
  Callback<Run(const Args&, Context&)> prepare = {};
};

// The variant as runners take it. It is not registered.
template <class OpType, class Input, class Weights, class Output>
AnyVariant erase_types(const Variant<OpType, Input, Weights, Output>& variant,
                       std::source_location where = std::source_location::current()) {
  using Typed = Variant<OpType, Input, Weights, Output>;
  const auto shape_of = [](const Problem& problem) -> const typename Typed::Shape& {
    return *static_cast<const typename Typed::Shape*>(problem.shape());
  };
  AnyVariant erased{
      .op = &OpType::op(),
      .name = variant.name,
      .target = variant.target,
      .peer = variant.peer,
      .numerics = {format_of<Input>(), format_of<Weights>(), format_of<Output>(),
                   variant.arithmetic, variant.supports.has(weight_zero_point), variant.types},
      .supports = variant.supports,
      .layout = variant.layout,
      .needs = variant.needs,
      .takes = variant.takes,
      .prepares = static_cast<bool>(variant.prepare),
      .checks_every_candidate = variant.checks_every_candidate,
      .rejects = {},
      .bind = {},
      .source = std::string(where.file_name()) + ":" + std::to_string(where.line())};
  if constexpr (BlockType<Weights>) erased.numerics.weight_blocks = Weights::kBlockFormat;
  if (variant.rejects) {
    erased.rejects = [shape_of, rejects = variant.rejects](const Problem& problem) {
      return rejects(shape_of(problem));
    };
  }
  if (static_cast<bool>(variant.run) == erased.prepares) return erased;
  erased.bind = [shape_of, run = variant.run, prepare = variant.prepare](
                    const Problem& problem, const Binding& constants, const Binding& all,
                    Context& context) -> std::function<void()> {
    const typename Typed::Args args(shape_of(problem), all);
    if (run) return [run, args, &context] { run(args, context); };
    return [call = prepare({shape_of(problem), constants}, context), args] { call(args); };
  };
  return erased;
}

// A static one adds its variant to the program.
struct Registration {
  // Implicit, so that a registration reads as an assignment.
  template <class OpType, class Input, class Weights, class Output>
  Registration(const Variant<OpType, Input, Weights, Output>& variant,
               std::source_location where = std::source_location::current()) {
    add_to_registry(erase_types(variant, where));
  }
};

}  // namespace kg
#pragma GCC visibility pop
