// Any lowered problem on the dense micro-kernel: packs the weights once, and then walks
// rows x panels x chunks. Block sizes are constants, so no cache size changes the order of a sum.
#pragma once
#include "cpu/simd/constants.h"
#include "kernels/dot/lowering.h"

namespace kg::simd {

template <class Input>
class PackedProduct {
 public:
  // Takes rows of the one product, dense, and puts them in their places in the output.
  using Scatter = std::function<void(const Input* rows, Index first, Index count, Input* output)>;

  PackedProduct(const MicroKernels<Input>& kernels, Lowering lowering,
                const Constants<Input>& constants, Context& context, Scatter scatter = {});

  void run(const Input* input, Input* output) const;
  // The first rows of the one product, at most kMostRows, on this thread. The input is its own box.
  void run_rows(const Input* input, Input* output, Index rows) const;

 private:
  using Sum = SumOf<Input>;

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
  void pack(const Product& product, const Panel& panel, const Constants<Input>& constants);
  void run_task(const Task& task, const Input* input, Input* output) const;
  void run_chunks(const Product& product, Block<Input> block) const;

  MicroKernels<Input> kernels_;
  Lowering lowering_;
  Context& context_;
  Scatter scatter_;
  Finish finish_;
  std::byte input_zero_;
  std::vector<Panel> panels_;
  std::vector<Task> tasks_;
  Sum* packed_ = nullptr;
  Input* box_ = nullptr;     // Null if the input is used where it lies.
  Input* staged_ = nullptr;  // A task's rows for each thread, before they are scattered.
  Index staged_size_ = 0;
};

}  // namespace kg::simd
