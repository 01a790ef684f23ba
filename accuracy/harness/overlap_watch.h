// Finds memory that two threads of one parallel_for both write. They run one at a time, so no luck
// is needed.
#pragma once
#include <span>
#include <string>
#include <vector>

#include <kernelgate/format.h>

namespace kg {

class OverlapWatch {
 public:
  // Each thread finds an output as it was at the start, so even a write of the same value shows. A
  // workspace may hold state that passes from one to the next, so it is left as they leave it.
  enum class Kind : std::uint8_t { output, workspace };

  OverlapWatch(Kind kind, std::string name, std::span<std::byte> memory);

  void after_share(int thread);
  // Leaves all that the threads wrote in the memory. Returns the overlap; empty if there is none.
  std::string finish();

 private:
  void note_write(std::size_t offset, int thread);

  Kind kind_;
  std::string name_;
  std::span<std::byte> memory_;
  std::vector<std::byte> before_, merged_;
  std::vector<std::int16_t> writers_;  // For each byte, the thread that changed it, or -1.
  Index shared_bytes_ = 0;
  std::string first_overlap_;
};

}  // namespace kg
