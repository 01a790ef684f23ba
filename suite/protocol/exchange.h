// Tensors between the driver and a worker, through the arena's file, from its start.
#pragma once
#include <unistd.h>

#include <system_error>

#include <kernelgate/op.h>

namespace kg {

class Exchange {
 public:
  explicit Exchange(int file) : file_(file) {}

  void write(const Tensor& tensor) {
    move(pwrite, tensor.view().data, std::ssize(tensor.view().bytes()));
  }
  Tensor read(const Operand& operand) {
    Tensor tensor(operand.format, operand.size());
    move(pread, tensor.address(0), std::ssize(tensor.view().bytes()));
    return tensor;
  }

  void write(const Inputs& inputs) {
    move(pwrite, reinterpret_cast<const std::byte*>(&inputs.quantization), sizeof(Quantization));
    for (const Tensor& tensor : inputs.tensors) write(tensor);
  }
  Inputs read(const Signature& signature) {
    Inputs inputs;
    move(pread, reinterpret_cast<std::byte*>(&inputs.quantization), sizeof(Quantization));
    for (const Operand& operand : signature.inputs) inputs.tensors.push_back(read(operand));
    return inputs;
  }

 private:
  template <class Transfer, class Byte>
  void move(Transfer transfer, Byte* data, Index bytes) {
    while (bytes > 0) {
      const ssize_t done = transfer(file_, data, bytes, offset_);
      if (done <= 0)
        throw std::system_error(errno, std::generic_category(), "cannot pass a tensor");
      data += done;
      bytes -= done;
      offset_ += done;
    }
  }

  int file_;
  Index offset_ = 0;
};

}  // namespace kg
