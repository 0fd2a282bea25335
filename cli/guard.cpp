#include "cli/guard.h"

#include <fmt/core.h>

#include <algorithm>

namespace pqsign {

void Guard::check(const std::string& resolved, std::optional<FileId> id, const std::string& what) {
  for (Target& output : outputs_) {
    if (output.resolved != resolved && (!id || output.id != id)) continue;
    output.clashed = true;
    if (first_clash_) continue;
    first_clash_ = RefusedError(fmt::format("will not write {} to {}: it is also {}", output.what,
                                            output.path == "-" ? "standard output" : output.path, what),
                                "give the output another name");
  }
}

void Guard::add_output(const std::string& path, const std::string& what) {
  const std::string named = path == "-" ? "/dev/stdout" : path;
  const auto status = status_of(named);
  if (status && !S_ISREG(status->st_mode)) return;
  Target output{path, resolved_path(named), status ? std::optional(FileId(*status)) : std::nullopt, what};
  check(output.resolved, output.id, "the place for " + what);
  output.clashed = std::ranges::count(outputs_, output.resolved, &Target::resolved) > 0;
  outputs_.push_back(std::move(output));
}

void Guard::add_input(const std::string& path, const std::string& what) {
  if (path == "-" && !reader_of_standard_input_.empty() && !first_clash_) {
    first_clash_ =
        RefusedError(fmt::format("standard input cannot be both {} and {}", reader_of_standard_input_, what));
  }
  if (path == "-") reader_of_standard_input_ = what;
  const std::string named = path == "-" ? "/dev/stdin" : path;
  const auto status = status_of(named);
  if (status && !S_ISREG(status->st_mode)) return;
  if (status) inputs_.emplace(FileId(*status), what);
  if (!outputs_.empty()) check(resolved_path(named), status ? std::optional(FileId(*status)) : std::nullopt, what);
}

void Guard::add_item(FileId id, const std::string& path) {
  if (std::ranges::count(outputs_, id, &Target::id) > 0) check({}, id, "the item " + path);
}

void Guard::enforce() const {
  if (first_clash_) throw Error(*first_clash_);
}

bool Guard::may_write(const std::string& path) const {
  return std::ranges::none_of(outputs_, [&](const Target& output) { return output.path == path && output.clashed; });
}

const std::string* Guard::input(FileId id) const {
  const auto found = inputs_.find(id);
  return found == inputs_.end() ? nullptr : &found->second;
}

std::vector<std::string> Guard::output_paths() const {
  std::vector<std::string> paths;
  for (const Target& output : outputs_) paths.push_back(output.resolved);
  return paths;
}

}  // namespace pqsign
