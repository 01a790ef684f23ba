// What all of XNNPACK's operators share. Every variant is a peer, since the library picks its
// kernels by machine.
#pragma once
#include <xnnpack.h>

#include <cstdint>
#include <limits>
#include <memory>

#include <kernelgate/kernelgate.h>

// The library's documented contract for its inputs.
inline constexpr kg::Needs kExtraBytes{.over_read = XNN_EXTRA_BYTES};

// It runs every operator with subnormals turned off, and its clamp turns NaN into the lower bound.
inline constexpr kg::Arithmetic kClampedFloat{.flush_to_zero = true,
                                              .non_finite_unspecified = true};

inline constexpr float kInfinity = std::numeric_limits<float>::infinity();
inline constexpr std::uint32_t kNoFlags = 0;
inline constexpr pthreadpool_t kCallingThread = nullptr;

// Both throw if the library reports a failure.
void initialize();
void check(xnn_status status);

// An operator, made by an xnn_create_ function from all its arguments but the last.
class Operator {
 public:
  template <class Create, class... Arguments>
  explicit Operator(Create create, Arguments... arguments) {
    initialize();
    xnn_operator_t created = nullptr;
    check(create(arguments..., &created));
    handle_.reset(created, xnn_delete_operator);
  }

  // Binds the tensors through an xnn_setup_ function, which `prepare` cannot since it has none.
  template <class Setup, class... Arguments>
  void run(Setup setup, Arguments... arguments) const {
    check(setup(handle_.get(), arguments..., kCallingThread));
    check(xnn_run_operator(handle_.get(), kCallingThread));
  }

 private:
  std::shared_ptr<xnn_operator> handle_;  // Shared, because the harness copies closures.
};
