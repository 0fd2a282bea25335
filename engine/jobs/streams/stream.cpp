#include "engine/jobs/streams/stream.h"

#include "engine/jobs/files/file_list.h"
#include "engine/keys/private_key_guard.h"

namespace pqsign {

std::string plan_stream(Job& job, const StreamSelection& selection) {
  std::string path = find_from_either(selection.path, selection.root);
  job.plan().add_content(path, "the input");
  job.plan().refuse_clashes();
  job.ledger().set_input_name(input_name(selection.path));
  return path;
}

LineReader open_stream(Job& job, const std::string& path, const StreamSelection& selection, LineFormat::Input input,
                       LineReader::Reading reading) {
  return {File::open_input(path, &job.cancellation()),
          input.is_text ? LineReader::Content::Text : LineReader::Content::AnyBytes, reading,
          selection.shard.value_or(Shard())};
}

void refuse_private_key_at_start(const Lines& lines) {
  std::vector<std::string_view> first;
  for (const Lines::Line& line : lines) {
    if (line.number > lines_searched_for_a_key || line.too_long) break;
    first.push_back(lines[line]);
  }
  refuse_private_key_in(first);
}

}  // namespace pqsign
