// Further calls on a problem's first test vector, which show faults of state and of threads.
#pragma once
#include "accuracy/check/checker.h"

namespace kg {

class Guards {
 public:
  // `first` is what the first call gave. The references must outlive the guards.
  Guards(const AnyVariant& variant, const Problem& problem, const TestVector& test_vector,
         const StageOptions& staging, const CheckOptions& options, FirstResult first);

  // On the stage of the first call.
  std::vector<Failure> repeat_calls(Stage& stage) const;
  // `other` is another draw of the op.
  std::vector<Failure> call_after_other_data(const Inputs& other) const;
  std::vector<Failure> vary_threads() const;

 private:
  // Always for a problem that stands alone, and for one in so many of a sweep.
  bool has_turn(std::string_view guard, Index one_in) const;
  Index further_calls() const;
  std::vector<Failure> faults_on_threads(Stage& stage, bool calls_twice) const;

  const AnyVariant& variant_;
  const Problem& problem_;
  const TestVector& test_vector_;
  StageOptions staging_;
  const CheckOptions& options_;
  FirstResult first_;
};

}  // namespace kg
