// The stored form of a record. Keys may be added; one that is renamed or changes its meaning needs
// a new kFormat and a migration.
#pragma once
#include "results/json.h"
#include "results/run_file.h"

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
  io.optional("candidate", figures.candidate);
  io.optional("threads", figures.threads, 1);
}

template <class Io, Is<Failure> F>
void fields(Io& io, F& failure) {
  io.optional("problem", failure.problem);
  io.required("kind", failure.kind);
  io.optional("probe", failure.probe);
  io.required("message", failure.message);
  io.optional("replay", failure.replay);
  io.optional("known", failure.known);
  io.optional("candidate", failure.candidate);
}

template <class Io, Is<Needs> N>
void fields(Io& io, N& needs) {
  io.optional("alignment", needs.alignment, Index{1});
  io.optional("over_read", needs.over_read);
  io.optional("synchronous", needs.synchronous);
}

template <class Io, Is<Paired> P>
void fields(Io& io, P& paired) {
  io.required("timing", paired.change.timing);
  io.optional("ratio", paired.change.ratio);
  io.optional("lowest", paired.change.lowest);
  io.optional("highest", paired.change.highest);
  io.optional("pairs", paired.change.pairs);
  io.optional("detail", paired.change.detail);
  io.optional("base", paired.base);
  io.optional("base_ns", paired.base_ns);
  io.optional("threshold", paired.threshold);
  io.optional("base_prepare_ns", paired.base_prepare_ns);
  io.optional("former", paired.former);
}

template <class Io, Is<Clocks> C>
void fields(Io& io, C& clocks) {
  io.optional("core_mhz", clocks.core_mhz);
  io.optional("memory_mhz", clocks.memory_mhz);
  io.optional("throttled_by", clocks.throttled_by);
}

template <class Io, Is<Ceiling> C>
void fields(Io& io, C& ceiling) {
  io.optional("precision", ceiling.precision);
  io.optional("bytes", ceiling.bytes);
  io.required("rate", ceiling.rate);
}

template <class Io, Is<Testbed> T>
void fields(Io& io, T& testbed) {
  io.required("id", testbed.id);
  io.required("description", testbed.description);
}

template <class Io, Is<Machine> M>
void fields(Io& io, M& machine) {
  io.required("cpu", machine.cpu);
  io.required("architectures", machine.architectures);
  io.required("testbeds", machine.testbeds);
  io.optional("ceilings", machine.ceilings);
  io.optional("huge_pages", machine.huge_pages);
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
  io.optional("needs", record.needs);
  io.optional("base_needs", record.base_needs);
  io.optional("workload", record.workload);
  io.optional("other_workloads", record.other_workloads);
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
  io.optional("candidates", record.candidates, 1);
  io.optional("repetitions", record.repetitions);
  io.optional("time_spread", record.time_spread);
  io.optional("time_margin", record.time_margin);
  io.optional("prepare_ns", record.prepare_ns);
  io.optional("clocks", record.clocks);
  io.optional("roofline_ns", record.roofline_ns);
  io.optional("snr_db", record.snr_db);
  io.optional("paired", record.paired);
  io.optional("paired_with_formers", record.paired_with_formers);
  io.optional("own_threads", record.own_threads);
  io.optional("subnormal_slowdown", record.subnormal_slowdown);
  io.optional("testbed", record.testbed);
  io.optional("commit", record.commit);
  io.optional("modified", record.modified);
  io.optional("uncommitted_at", record.uncommitted_at);
  io.optional("date", record.date);
  io.optional("default_of", record.default_of);
}

}  // namespace kg
