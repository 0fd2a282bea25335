#include "engine/jobs/seals/fed_lines.h"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "engine/io/rotated_logs.h"

namespace pqsign {

void FedLines::note_written(const File& log, std::string_view text) {
  const uint64_t start = lseek(log.descriptor(), 0, SEEK_CUR) - text.size();
  if (start != run_end_) check_run(log);
  if (run_start_ == run_end_) {
    run_start_ = start;
    run_.start(*find_digest("sha256"));
  }
  run_.update(as_bytes(text));
  run_end_ = start + text.size();
  has_written_ = true;
}

void FedLines::check_run(const File& log) {
  const uint64_t start = std::exchange(run_start_, run_end_);
  if (start == run_end_) return;
  const Digest written = run_.finish();

  run_.start(*written.algorithm);
  Bytes buffer(std::min<uint64_t>(run_end_ - start, 1 << 20));
  try {
    for (uint64_t offset = start; offset < run_end_; offset += buffer.size()) {
      buffer.resize(std::min<uint64_t>(buffer.size(), run_end_ - offset));
      log.read_at(buffer, offset);
      run_.update(buffer);
    }
    were_kept_ = were_kept_ && run_.finish() == written;
  } catch (const InputError&) {
    were_kept_ = false;  // it has become shorter
  }
}

void FedLines::leave(const File& log) {
  check_run(log);
  if (std::exchange(has_written_, false)) left_.push_back({identity_of(log), stamp_of(log.status()).size});
}

bool FedLines::are_among(std::vector<WholeLog> sealed) const {
  const auto take = [&](const auto& value, auto member) {
    const auto found = std::ranges::find(sealed, value, member);
    if (found == sealed.end()) return false;
    sealed.erase(found);
    return true;
  };
  std::vector<WholeLog> left = left_;
  std::erase_if(left, [&](const WholeLog& log) { return take(log.identity, &WholeLog::identity); });
  return std::ranges::all_of(left, [&](const WholeLog& log) { return take(log.bytes, &WholeLog::bytes); });
}

}  // namespace pqsign
