// One thread's workers, one for each suite, started when needed and replaced when lost.
#pragma once
#include <map>

#include "driver/plan/plan.h"
#include "driver/plan/worker.h"

namespace kg {

// A request about `member` for the case's variant, with the plan's seed and threads.
Request request_for(const Plan& plan, Verb verb, const Case& test_case, const Member& member);
WorkerLimits limits_for(const Plan& plan, const Member& member, bool on_host);

class WorkerPool {
 public:
  explicit WorkerPool(const Plan& plan, int arena = -1) : plan_(plan), arena_(arena) {}

  Request request(Verb verb, const Case& test_case, const Member& member) const {
    return request_for(plan_, verb, test_case, member);
  }

  // A result for each variant of the request. One that takes its worker down gets that as its
  // failure, and the others run again without it.
  std::vector<VariantResult> run(std::size_t suite, Request request, const Member& member);

  std::variant<Reply, WorkerFailure> ask(std::size_t suite, const Request& request,
                                         const Member& member);

 private:
  const Plan& plan_;
  int arena_;
  std::map<std::size_t, Worker> workers_;
};

}  // namespace kg
