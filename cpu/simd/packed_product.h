// Any lowered problem on the micro-kernels: packs the weights once, and then walks
// rows x panels x chunks. Block sizes are constants, so no cache size changes the order of a sum.
#pragma once
#include <type_traits>

#include "cpu/simd/micro_kernels.h"
#include "kernels/dot/epilogue.h"

namespace kg::simd {

template <class Input>
class PackedProduct {
 public:
  static constexpr bool kQuantized = std::is_integral_v<Input>;
  using Weight = std::conditional_t<kQuantized, std::int8_t, float>;
  using Sum = std::conditional_t<kQuantized, std::int32_t, float>;

  PackedProduct(const MicroKernels<Input, Sum>& kernels, Lowering lowering,
                const Epilogue& epilogue, const Weight* weights,
                const EpilogueArgs<Input, Input>& constants, Context& context);

  void run(const Input* input, Input* output) const;

 private:
  // Neighbouring output channels of one product. Packed as [bias][multipliers][weights].
  struct Panel {
    Index input;  // Of its group.
    Index channel, columns;
    Index packed;
  };
  struct Task {
    const Product* product;
    Index first_row, rows;
    Index first_panel, end_panel;
  };

  Index padded(Index columns) const;
  Index units(const Product& product) const;
  Index plan_panels(const Product& product, Index packed);
  void plan_tasks(const Product& product, Index first_panel, int threads);
  void pack(const Product& product, const Panel& panel, const Weight* weights,
            const EpilogueArgs<Input, Input>& constants);
  void run_task(const Task& task, const Input* input, Input* output) const;
  void run_chunks(const Product& product, Block<Input, Sum> block) const;

  MicroKernels<Input, Sum> kernels_;
  Lowering lowering_;
  Context& context_;
  bool depthwise_;
  Block<Input, Sum> common_{};
  std::byte input_zero_;
  std::vector<Panel> panels_;
  std::vector<Task> tasks_;
  Sum* packed_ = nullptr;
  Input* box_ = nullptr;  // Null if the input is used where it lies.
};

}  // namespace kg::simd
