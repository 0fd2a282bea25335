#include "engine/jobs/streams/record_reader.h"

#include "engine/jobs/run/mode.h"

namespace pqsign {

const Record& RecordReader::read(const Lines& lines, const Lines::Line& line) {
  if (!whole_lines_) return parser_.parse(lines[line]);
  line_.message = as_bytes(lines[line]);
  return line_;
}

Message RecordReader::message(const Record& record) const {
  if (record.mu) {
    if (!mode_.external_mu)
      throw InputError("mu_base64 is not accepted in this job", "it is accepted with {--external-mu} only");
    if (record.message) throw InputError("both a message and mu_base64 are given");
    if (record.context) throw InputError("a context cannot be added to mu_base64, which already covers one");
    return Message::external_mu(*record.mu);
  }
  if (!record.message)
    throw InputError("the record has no 'message' or 'message_base64'",
                     "{--lines} signs whole records as they are, of any shape");
  return Message::whole(*record.message, framing_of(mode_, record.context));
}

}  // namespace pqsign
