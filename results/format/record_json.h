// The stored form of a record. Keys may be added; one that is renamed or changes its meaning needs
// a new kFormat and a migration.
#pragma once
#include "base/json.h"
#include "results/format/run_file.h"

namespace kg {

template <class Io, Is<quantized> Q>
void fields(Io& io, Q& activations) {
  io.required("bits", activations.bits);
  io.optional("block", activations.block);
  io.optional("scale", activations.scale, f32);
}

template <class Io, Is<Arithmetic> A>
void fields(Io& io, A& arithmetic) {
  each_declaration([&](std::string_view name, auto member) {
    io.optional(name, arithmetic.*member, Arithmetic{}.*member);
  });
}

template <class Io, Is<ErrorStats> F>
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
  io.optional("concurrent_tasks", needs.concurrent_tasks);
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

template <class Io, Is<ProgramVersion> P>
void fields(Io& io, P& entry) {
  io.required("program", entry.program);
  io.optional("release", entry.version.release);
  io.optional("commit", entry.version.commit);
  io.required("protocol", entry.version.protocol);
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
  io.required("time_ns", record.timing.time_ns);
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
  io.optional("cases", record.accuracy.cases);
  io.optional("designed_cases", record.accuracy.designed_cases);
  io.optional("probes_version", record.accuracy.probes_version);
  io.optional("inputs", record.accuracy.inputs);
  io.optional("outputs", record.accuracy.outputs);
  io.optional("figures", record.accuracy.figures);
  io.optional("failures", record.accuracy.failures);
  io.optional("hint", record.accuracy.hint);
  io.optional("operations", record.timing.operations);
  io.optional("bytes", record.timing.bytes);
  io.optional("choice", record.timing.choice);
  io.optional("samples_ns", record.timing.samples_ns);
  io.optional("candidates", record.timing.candidates, 1);
  io.optional("repetitions", record.timing.repetitions);
  io.optional("time_spread", record.timing.time_spread);
  io.optional("time_margin", record.timing.time_margin);
  io.optional("prepare_ns", record.timing.prepare_ns);
  io.optional("clocks", record.timing.clocks);
  io.optional("roofline_ns", record.timing.roofline_ns);
  io.optional("snr_db", record.accuracy.snr_db);
  io.optional("paired", record.timing.paired);
  io.optional("paired_with_formers", record.timing.paired_with_formers);
  io.optional("own_threads", record.timing.own_threads);
  io.optional("subnormal_slowdown", record.timing.subnormal_slowdown);
  io.optional("testbed", record.timing.testbed);
  io.optional("commit", record.accepted.commit);
  io.optional("modified", record.accepted.modified);
  io.optional("uncommitted_at", record.accepted.uncommitted_at);
  io.optional("date", record.accepted.date);
  io.optional("default_of", record.accepted.default_of);
}

}  // namespace kg
