// The limit of a custom op: that of a dot product, with what it needs measured on the reference.
#pragma once
#include <kernelgate/custom_op.h>

namespace kg {

class CustomLimit {
 public:
  // All three must outlive it.
  CustomLimit(const OpDefinition& op, const Sizes& sizes, const Signature& operands);

  // For each output.
  std::vector<Expectation> expectations(const Probe& probe, const Inputs& inputs,
                                        const Numerics& numerics) const;

  // For each output, how many inputs an element depends on, from how many a few inputs reach.
  std::vector<double> terms_of(Reals reals) const;

 private:
  // Where one output lies among all that a reference writes.
  struct Stretch {
    Index first, size;
    template <class Values>
    auto of(Values& all) const {
      return std::span(all).subspan(first, size);
    }
  };

  std::vector<double> result_of(const Reals& reals) const;
  std::vector<double> sigmas_of(const Probe& probe, const Reals& reals,
                                const std::vector<double>& values,
                                const Arithmetic& arithmetic) const;
  void judge_special_values(const Inputs& inputs, const Arithmetic& arithmetic,
                            std::vector<double>& values, std::vector<double>& sigmas) const;
  Reals with_special_values_as(const Inputs& inputs, double stand_in) const;
  std::vector<double> squared_sensitivity(const Reals& reals,
                                          const std::vector<double>& values) const;
  std::vector<double> inner_rounding(const Reals& reals) const;
  Reals nudged(const Reals& reals, int trial) const;
  std::vector<Index> reaches_of(Reals& reals, std::size_t which,
                                const std::vector<double>& values) const;

  const OpDefinition& op_;
  const Sizes& sizes_;
  const Signature& operands_;
  std::vector<Stretch> outputs_;
};

}  // namespace kg
