// LineReader beside the obvious way to split lines, for the property test and the fuzzer.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include "engine/io/line_reader.h"

namespace pqsign::test {

// Whether the reader gives every line of the shard, with its number and its offset.
inline bool reader_splits_plainly(std::string_view text, size_t limit, LineReader::Reading reading, Shard shard) {
  std::vector<std::tuple<uint64_t, uint64_t, std::string>> expected;
  for (size_t start = 0, end = 0, index = 0; start < text.size(); start = end + 1, ++index) {
    end = std::min(text.find('\n', start), text.size());
    if (shard.takes(index)) expected.emplace_back(index + 1, start, text.substr(start, end - start));
  }

  File file(memfd_create("lines", 0), "lines");
  file.write(text);
  lseek(file.descriptor(), 0, SEEK_SET);
  LineReader reader(std::move(file), LineReader::Content::AnyBytes, reading, shard);
  decltype(expected) found;
  for (Lines chunk; reader.read(chunk, limit, {});) {
    reader.load(chunk);
    for (const Lines::Line& line : chunk) found.emplace_back(line.number, chunk.offset_in_input(line), chunk[line]);
  }
  return found == expected;
}

}  // namespace pqsign::test
