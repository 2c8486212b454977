#pragma once

#include <set>

#include <weft/profile.hpp>

#include "html.hpp"

/// The pictures of a profile page. A stage is known by its position, and has one colour in all.
namespace weft::command {

std::string stage_name(const Profile& profile, uint32_t position);
/// A class of the style sheet.
std::string stage_colour(uint32_t position);
/// "1 task", "1,024 tasks".
std::string amount(uint64_t count, std::string_view noun);
/// From 0 to 100.
double percent(Profile::Time part, Profile::Time whole);

/// These stages from left to right, with an arrow where one reads another.
Html pipeline_graph(const Profile& profile, const std::set<uint32_t>& positions);
/// A row for each mapper and reducer that had a task.
Html task_timeline(const Profile& profile);
/// The times of a stage's groups, of which there must be some.
Html skew_chart(const Profile::Stage& stage);

}  // namespace weft::command
