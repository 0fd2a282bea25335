// What an output is, and so which older files it may replace.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "engine/io/output.h"
#include "formats/envelopes/envelope.h"

namespace pqsign {

// A regular file that is not empty, and that lies where an output is to go.
struct OlderFile {
  const File& file;  // positioned after `start`
  SecretBytes start;
  bool whole;  // whether `start` is all of it

  // Reads on to the end, or else past `limit`, and gives what there is as text if it is that.
  SecretBytes take_up_to(size_t limit);
};

struct OutputKind {
  std::string what;  // "the report"

  // Why the file is not an older output of this kind, if it is not.
  std::function<std::optional<ReasonToKeep>(OlderFile&)> reason_to_keep;

  Output::Readers readers = Output::Readers::Usual;
  bool keeps_partial = false;       // what a job that fails has finished is kept as FILE.partial
  bool is_judged_once = false;      // the reason is slow to find, and stays the same as long as the older file does
  const Envelope* grows = nullptr;  // if it adds to an older file of this envelope, and does not replace it
};

OutputKind report_kind(const std::string& path);
OutputKind chart_kind();
OutputKind signature_list_kind();
OutputKind encapsulations_kind();
OutputKind decapsulations_kind();

// For an output that is lines. It replaces a file none of whose lines gives a reason to keep it.
using ReasonInLine = std::function<std::optional<ReasonToKeep>(std::string_view line)>;
enum class LinesAsked { First, All };
OutputKind lines_kind(std::string what, const ReasonInLine& of_line, LinesAsked asked = LinesAsked::First);

}  // namespace pqsign
