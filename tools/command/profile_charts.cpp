#include "profile_charts.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <span>
#include <utility>

namespace weft::command {
namespace {

using Time = Profile::Time;

// In pixels.
constexpr size_t box_width = 226;
constexpr size_t box_height = 84;
constexpr size_t column_step = box_width + 82;
constexpr size_t row_gap = 16;
constexpr size_t row_step = box_height + row_gap;

struct Point {
  size_t x = 0;
  size_t y = 0;
};

/// Each stage stands just before the first that reads it, and each job after the one before.
std::map<uint32_t, Point> lay_out(const Profile& profile, const std::set<uint32_t>& positions) {
  std::map<uint32_t, size_t> from_right;
  size_t columns = 0;
  size_t jobs_end = 0;
  for (uint32_t job = 0; const uint32_t position : std::views::reverse(positions)) {
    const Profile::Stage& stage = profile.stages[position];
    if (std::exchange(job, stage.job) != stage.job) jobs_end = columns;
    const size_t column = from_right.try_emplace(position, jobs_end).first->second;
    columns = std::max(columns, column + 1);
    for (const uint32_t earlier : stage.reads) {
      if (positions.contains(earlier))
        from_right[earlier] = std::max(from_right[earlier], column + 1);
    }
  }
  std::map<uint32_t, Point> corners;
  std::map<size_t, size_t> heights;
  for (const auto& [position, column] : from_right)
    corners[position] = {(columns - 1 - column) * column_step, heights[column]++ * row_step};
  return corners;
}

Html arrow(Point from, Point to, const Profile::Stage& sender) {
  const Point start{from.x + box_width, from.y + box_height / 2};
  Html path("M{} {}", start.x, start.y);
  size_t y = start.y;
  const auto bend_before = [&](size_t column_x, size_t next_y) {
    path.add("H{0}C{1} {2} {3} {4} {5} {4}", column_x - 56, column_x - 26, y, column_x - 36, next_y,
             column_x - 2);
    y = next_y;
  };
  // It passes other columns between their rows.
  if (from.x + column_step < to.x)
    bend_before(from.x + column_step, from.y + box_height + row_gap / 2);
  bend_before(to.x, to.y + box_height / 2);
  return Html(R"(<path d="{}m-7 -4l7 4l-7 4"/><text x="{}" y="{}">{}</text>)", path, start.x + 6,
              from.y > to.y ? start.y + 17 : start.y - 8, readable_bytes(sender.moved_bytes));
}

Html box(const Profile& profile, uint32_t position, Point corner) {
  const Profile::Stage& stage = profile.stages[position];
  // The arrows say what it receives.
  const auto step = std::ranges::find_if(stage.steps, [](const std::string& text) {
    return !text.starts_with("receive ") && !text.starts_with(' ');
  });
  return Html(R"(<div class="box {0}" style="left:{1}px;top:{2}px;width:{3}px;height:{4}px">)"
              R"(<p><b>{5}</b><span>{6}</span></p><code title="{7}">{7}</code>)"
              R"(<small>{8}{9} → {10}</small></div>)",
              stage_colour(position), corner.x, corner.y, box_width, box_height,
              stage_name(profile, position), readable_time(stage.elapsed),
              step == stage.steps.end() ? "" : *step, stage.guesses_rows ? "about " : "",
              readable_count(stage.rows_in), amount(stage.rows_out, "row"));
}

/// One, two or five times a power of ten, of which `whole` has up to eight.
Time tick_step(Time whole) {
  for (Time power(1);; power *= 10) {
    for (const int times : {1, 2, 5}) {
      if (whole / (power * times) < 8) return power * times;
    }
  }
}

Html lane(const Profile& profile, const Profile::Runner& runner) {
  Html spans;
  for (const Profile::Span& span : runner.spans) {
    spans.add(R"(<i class="{}{}" style="left:{:.2f}%;width:{:.2f}%" title="{}: {} in {}{}"></i>)",
              stage_colour(span.stage), span.is_done ? "" : " stopped",
              percent(span.began, profile.elapsed),
              percent(span.ended - span.began, profile.elapsed), stage_name(profile, span.stage),
              amount(span.tasks, "task"), readable_time(span.ended - span.began),
              span.is_done ? "" : "; failed or stopped");
  }
  return Html(R"(<span>{}{} {}</span><div class="lane">{}</div>)",
              runner.worker == 0 ? "" : fmt::format("worker {}, ", runner.worker),
              runner.is_reducer ? "reducer" : "mapper", runner.thread + 1, spans);
}

}  // namespace

std::string stage_name(const Profile& profile, uint32_t position) {
  const Profile::Stage& stage = profile.stages[position];
  return profile.stages.back().job == 1 ? fmt::format("Stage {}", stage.number)
                                        : fmt::format("Job {}, stage {}", stage.job, stage.number);
}

std::string stage_colour(uint32_t position) { return fmt::format("c{}", position % 8); }

std::string amount(uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", readable_count(count), noun, count == 1 ? "" : "s");
}

double percent(Time part, Time whole) {
  return whole <= Time(0) ? 0 : std::clamp(part * 100.0 / whole, 0.0, 100.0);
}

Html pipeline_graph(const Profile& profile, const std::set<uint32_t>& positions) {
  const std::map<uint32_t, Point> corners = lay_out(profile, positions);
  Html arrows;
  Html boxes;
  Point size;
  for (const auto& [position, corner] : corners) {
    size = {std::max(size.x, corner.x + box_width), std::max(size.y, corner.y + box_height)};
    boxes.add("{}", box(profile, position, corner));
    for (const uint32_t earlier : profile.stages[position].reads) {
      if (corners.contains(earlier))
        arrows.add("{}", arrow(corners.at(earlier), corner, profile.stages[earlier]));
    }
  }
  return Html(R"(<div class="graph"><svg width="{}" height="{}">{}</svg>{}</div>)", size.x,
              size.y + row_gap, arrows, boxes);
}

Html task_timeline(const Profile& profile) {
  constexpr size_t most_lanes = 256;
  const size_t shown = std::min(most_lanes, profile.runners.size());
  Html lanes;
  for (const Profile::Runner& runner : std::span(profile.runners).first(shown))
    lanes.add("{}", lane(profile, runner));
  Html ticks;
  const Time step = tick_step(profile.elapsed);
  for (Time time{}; percent(time, profile.elapsed) < 95 && time < profile.elapsed; time += step) {
    ticks.add(R"(<span style="left:{:.2f}%">{}</span>)", percent(time, profile.elapsed),
              time == Time(0) ? "0" : readable_time(time));
  }
  Html chart(R"(<div class="timeline">{}<span></span><div class="axis">{}</div></div>)", lanes,
             ticks);
  if (shown < profile.runners.size()) {
    chart.add(R"(<p class="note">{} more mappers and reducers are left out.</p>)",
              profile.runners.size() - shown);
  }
  return chart;
}

Html skew_chart(const Profile::Stage& stage) {
  const Time longest = stage.spread.front();
  const Time median = stage.spread[stage.spread.size() / 2];
  Html bars;
  for (size_t x = 0; const Time time : stage.spread)
    bars.add("M{}.1 100v-{:.0f}h.8V100z", x++, std::max(percent(time, longest), 1.0));
  return Html(R"(<figure><svg viewBox="0 0 {} 100" preserveAspectRatio="none" role="img" )"
              R"(aria-label="The times of the groups, longest first"><path d="{}"/></svg>)"
              R"(<figcaption>{}, slowest first. The slowest took <b>{:.1f}×</b> the median of {}.)"
              R"(</figcaption></figure>)",
              stage.spread.size(), bars, amount(stage.groups, "group"),
              longest * 1.0 / std::max(median, Time(1)), readable_time(median));
}

}  // namespace weft::command
