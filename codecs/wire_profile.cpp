#include "codecs/wire_profile.hpp"

#include <algorithm>

#include <weft/error.hpp>

#include "codecs/message.hpp"
#include "codecs/schemas/profile.capnp.h"

namespace weft {
namespace {

using Time = Profile::Time;
using Wire = wire::Profile;

void write_group(Wire::Group::Builder out, const Profile::Group& group) {
  out.setKey(as_text(group.key));
  out.setParts(group.parts);
  out.setRowsIn(group.rows_in);
  out.setRowsOut(group.rows_out);
  out.setBusy(group.busy.count());
}

Profile::Group read_group(Wire::Group::Reader in) {
  return {.key = std::string(view(in.getKey())),
          .parts = in.getParts(),
          .rows_in = in.getRowsIn(),
          .rows_out = in.getRowsOut(),
          .busy = Time(in.getBusy())};
}

void write_stage(Wire::Stage::Builder out, const Profile::Stage& stage) {
  out.setJob(stage.job);
  out.setNumber(stage.number);
  out.setRuns(stage.runs);
  out.setOnReducers(stage.on_reducers);
  out.setGrouping(as_text(stage.grouping));
  write_data(out.initSteps(stage.steps.size()), stage.steps);
  out.setReads(as_list(stage.reads));
  out.setTasks(stage.tasks);
  out.setRowsIn(stage.rows_in);
  out.setGuessesRows(stage.guesses_rows);
  out.setRowsOut(stage.rows_out);
  out.setMovedBytes(stage.moved_bytes);
  out.setSpilledBytes(stage.spilled_bytes);
  out.setElapsed(stage.elapsed.count());
  out.setBusy(stage.busy.count());
  out.setGroups(stage.groups);
  write_list(out.initSlowest(stage.slowest.size()), stage.slowest, write_group);
  out.setSpread(as_list(read_list(stage.spread, [](Time time) { return time.count(); })));
}

Profile::Stage read_stage(Wire::Stage::Reader in) {
  return {.job = in.getJob(),
          .number = in.getNumber(),
          .runs = in.getRuns(),
          .on_reducers = in.getOnReducers(),
          .grouping = std::string(view(in.getGrouping())),
          .steps = read_strings(in.getSteps()),
          .reads = read_numbers(in.getReads()),
          .tasks = in.getTasks(),
          .rows_in = in.getRowsIn(),
          .guesses_rows = in.getGuessesRows(),
          .rows_out = in.getRowsOut(),
          .moved_bytes = in.getMovedBytes(),
          .spilled_bytes = in.getSpilledBytes(),
          .elapsed = Time(in.getElapsed()),
          .busy = Time(in.getBusy()),
          .groups = in.getGroups(),
          .slowest = read_list(in.getSlowest(), read_group),
          .spread = read_list(in.getSpread(), [](int64_t time) { return Time(time); })};
}

void write_span(Wire::Span::Builder out, const Profile::Span& span) {
  out.setStage(span.stage);
  out.setTasks(span.tasks);
  out.setBegan(span.began.count());
  out.setEnded(span.ended.count());
  out.setIsDone(span.is_done);
}

Profile::Span read_span(Wire::Span::Reader in) {
  return {in.getStage(), in.getTasks(), Time(in.getBegan()), Time(in.getEnded()), in.getIsDone()};
}

void write_runner(Wire::Runner::Builder out, const Profile::Runner& runner) {
  out.setWorker(runner.worker);
  out.setIsReducer(runner.is_reducer);
  out.setThread(runner.thread);
  write_list(out.initSpans(runner.spans.size()), runner.spans, write_span);
}

Profile::Runner read_runner(Wire::Runner::Reader in) {
  return {in.getWorker(), in.getIsReducer(), in.getThread(), read_list(in.getSpans(), read_span)};
}

void require_below(size_t stage, size_t end) {
  if (stage >= end) throw Error(ErrorKind::damaged, "a profile names a stage that it lacks");
}

}  // namespace

Bytes encode_profile(const Profile& profile) {
  const auto fill = [&](Wire::Builder out) {
    out.setStatement(as_text(profile.statement));
    out.setLine(profile.line);
    out.setFailure(as_text(profile.failure));
    out.setElapsed(profile.elapsed.count());
    write_list(out.initStages(profile.stages.size()), profile.stages, write_stage);
    write_list(out.initRunners(profile.runners.size()), profile.runners, write_runner);
  };
  return Message<Wire>::build(fill).bytes();
}

Profile decode_profile(const Bytes& bytes) {
  const Message<Wire> in(bytes);
  Profile profile{.statement = std::string(view(in->getStatement())),
                  .line = in->getLine(),
                  .failure = std::string(view(in->getFailure())),
                  .elapsed = Time(in->getElapsed()),
                  .stages = read_list(in->getStages(), read_stage),
                  .runners = read_list(in->getRunners(), read_runner)};
  for (size_t position = 0; position < profile.stages.size(); ++position) {
    for (const uint32_t earlier : profile.stages[position].reads) require_below(earlier, position);
  }
  for (const Profile::Runner& runner : profile.runners) {
    for (const Profile::Span& span : runner.spans) require_below(span.stage, profile.stages.size());
  }
  return profile;
}

}  // namespace weft
