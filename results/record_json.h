// The stored form of a record. Keys may be added; one that is renamed or changes its meaning needs
// a new kFormat and a migration.
#pragma once
#include "kernels/record.h"
#include "results/json.h"

namespace kg {

template <class Io, Is<Arithmetic> A>
void fields(Io& io, A& arithmetic) {
  each_declaration([&](std::string_view name, auto member) {
    io.optional(name, arithmetic.*member, Arithmetic{}.*member);
  });
}

template <class Io, Is<Figures> F>
void fields(Io& io, F& figures) {
  io.required("probe", figures.probe);
  io.required("samples", figures.samples);
  io.required("rms", figures.rms);
  io.optional("worst_z", figures.worst_z);
  io.optional("misrounded", figures.misrounded);
}

template <class Io, Is<Failure> F>
void fields(Io& io, F& failure) {
  io.optional("problem", failure.problem);
  io.required("kind", failure.kind);
  io.optional("probe", failure.probe);
  io.required("message", failure.message);
  io.optional("replay", failure.replay);
  io.optional("known", failure.known);
}

template <class Io, Is<Record> R>
void fields(Io& io, R& record) {
  io.derived("id", record.id());
  io.required("op", record.op);
  io.required("variant", record.variant);
  io.required("problem", record.problem);
  io.required("precision", record.precision);
  io.required("status", record.status);
  io.required("reason", record.reason);
  io.required("time_ns", record.time_ns);
  io.optional("suite", record.suite);
  io.optional("target", record.target);
  io.optional("architecture", record.architecture);
  io.optional("peer", record.peer);
  io.optional("arithmetic", record.arithmetic);
  io.optional("workload", record.workload);
  io.optional("name", record.name);
  io.optional("uses", record.uses, Index{1});
  io.optional("cases", record.cases);
  io.optional("probes_version", record.probes_version);
  io.optional("inputs", record.inputs);
  io.optional("outputs", record.outputs);
  io.optional("figures", record.figures);
  io.optional("failures", record.failures);
  io.optional("hint", record.hint);
  io.optional("operations", record.operations);
  io.optional("bytes", record.bytes);
  io.optional("choice", record.choice);
  io.optional("samples_ns", record.samples_ns);
  io.optional("subnormal_slowdown", record.subnormal_slowdown);
  io.optional("testbed", record.testbed);
  io.optional("commit", record.commit);
}

}  // namespace kg
