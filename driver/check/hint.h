// Suggesting a declaration for a kernel that fails, where that is no excuse for a fault.
#pragma once
#include <chrono>
#include <string>

#include "driver/check/worker_pool.h"

namespace kg {

class HintFinder {
 public:
  HintFinder(const Plan& plan, WorkerPool& workers, bool show_progress)
      : plan_(plan), workers_(workers), show_progress_(show_progress) {}

  // Names the tightest declaration, or two, that suit the variant's types, whose errors look like
  // the record's, and under which the case and the variant's whole sweep pass. Empty if there is
  // none.
  std::string hint_for(const Case& test_case, const Record& record);

 private:
  const Plan& plan_;
  WorkerPool& workers_;
  bool show_progress_;
  std::chrono::steady_clock::duration time_left_ =
      std::chrono::minutes(2);  // For all the searches.
};

}  // namespace kg
