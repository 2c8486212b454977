#include "profile_section.hpp"

#include <algorithm>
#include <numeric>
#include <span>

#include "profile_charts.hpp"

namespace weft::command {
namespace {

constexpr size_t most_stages = 40;
constexpr size_t most_steps = 24;

std::set<uint32_t> busiest_stages(const Profile& profile) {
  std::vector<uint32_t> positions(profile.stages.size());
  std::iota(positions.begin(), positions.end(), 0);
  std::ranges::stable_sort(positions, std::greater{},
                           [&](uint32_t position) { return profile.stages[position].busy; });
  positions.resize(std::min(most_stages, positions.size()));
  return {positions.begin(), positions.end()};
}

Html figures(const Profile::Stage& stage) {
  Html list;
  const auto add = [&](std::string_view name, const std::string& value, bool warns = false) {
    list.add(R"(<div><dt>{}</dt><dd class="{}">{}</dd></div>)", name, warns ? "warning" : "",
             value);
  };
  add("time", readable_time(stage.elapsed));
  add("busy", readable_time(stage.busy));
  add("tasks", readable_count(stage.tasks));
  add(stage.guesses_rows ? "rows in, about" : "rows in", readable_count(stage.rows_in));
  add("rows out", readable_count(stage.rows_out));
  add("moved", readable_bytes(stage.moved_bytes));
  add("spilled", readable_bytes(stage.spilled_bytes), stage.spilled_bytes != 0);
  return Html("<dl>{}</dl>", list);
}

Html steps(const Profile::Stage& stage) {
  const size_t shown = std::min(most_steps, stage.steps.size());
  Html list;
  for (const std::string& step : std::span(stage.steps).first(shown)) list.add("<li>{}</li>", step);
  if (shown < stage.steps.size())
    list.add("<li>and {}</li>", amount(stage.steps.size() - shown, "more step"));
  return Html("<ol>{}</ol>", list);
}

Html skew(const Profile::Stage& stage) {
  if (stage.spread.size() < 2) return {};
  Html rows;
  for (const Profile::Group& group : stage.slowest) {
    rows.add("<tr><td><code>{}</code>{}</td><td>{}</td><td>{}</td></tr>", group.key,
             group.parts == 1 ? "" : ", in " + amount(group.parts, "part"),
             readable_count(group.rows_in), readable_time(group.busy));
  }
  return Html(
      "<div>{}<table><tr><th>slowest groups</th><th>rows in</th><th>busy</th></tr>{}"
      "</table></div>",
      skew_chart(stage), rows);
}

Html stage_card(const Profile& profile, uint32_t position) {
  const Profile::Stage& stage = profile.stages[position];
  return Html(R"(<article class="{}"><h3>{} <span>on {}: {}{}{}{}</span></h3>{})"
              R"(<div class="halves">{}{}</div></article>)",
              stage_colour(position), stage_name(profile, position),
              stage.on_reducers ? "reducers" : "mappers", amount(stage.groups, "group"),
              stage.grouping.empty() ? "" : ", ", stage.grouping,
              stage.runs == 1 ? "" : "; run " + amount(stage.runs, "time"), figures(stage),
              steps(stage), skew(stage));
}

}  // namespace

ProfileSection::ProfileSection(const Profile& profile)
    : heading(R"(<span>line {}</span><code>{}</code>{}<b>{}</b>)", profile.line, profile.statement,
              profile.failure.empty() ? Html() : Html(R"(<b class="warning">failed</b>)"),
              readable_time(profile.elapsed)),
      body("<pre>{}</pre>", profile.statement) {
  if (!profile.failure.empty()) body.add(R"(<pre class="failure">{}</pre>)", profile.failure);
  const std::set<uint32_t> shown = busiest_stages(profile);
  body.add("<h2>Pipeline</h2>{}", pipeline_graph(profile, shown));
  if (shown.size() < profile.stages.size()) {
    body.add(R"(<p class="note">These are the {} busiest of {}.</p>)", shown.size(),
             amount(profile.stages.size(), "stage"));
  }
  body.add("<h2>Tasks</h2>{}<h2>Stages</h2>", task_timeline(profile));
  for (const uint32_t position : shown) body.add("{}", stage_card(profile, position));
}

}  // namespace weft::command
