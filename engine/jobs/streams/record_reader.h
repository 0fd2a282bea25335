// Turns the lines of a stream into records, and those into messages.
#pragma once

#include "engine/core/scheme/message.h"
#include "engine/io/line_reader.h"
#include "engine/jobs/request.h"

namespace pqsign {

// For one thread. What it gives lasts until the next line is read.
class RecordReader {
 public:
  RecordReader(StreamSelection::Content content, const Mode& mode, RecordParser::Use use)
      : mode_(mode), whole_lines_(content == StreamSelection::Content::Lines), parser_(use) {}

  // Where the content is lines, the line itself is the record's message. Throws Error.
  const Record& read(const Lines& lines, const Lines::Line& line);

  // Of the line that was read last, even if that failed. It points into the line.
  Label label(const Lines::Line& line) const { return {.line = line.number, .id = line.too_long ? "" : parser_.id()}; }

  // Throws Error.
  Message message(const Record& record) const;

 private:
  const Mode& mode_;
  const bool whole_lines_;
  RecordParser parser_;
  Record line_;
};

}  // namespace pqsign
