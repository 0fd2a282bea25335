// What an output is, and so which older files it may replace.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "engine/io/output.h"

namespace pqsign {

// A regular file that is not empty, and that lies where an output is to go.
struct OlderFile {
  const File& file;  // positioned after `start`
  SecretBytes start;
  bool whole;  // whether `start` is all of it
};

struct Objection {
  std::string reason;  // completes "will not replace FILE, which ..."
  Hint hint = "give the output another name, or replace the file with {--force}";
};

struct OutputKind {
  std::string what;  // "the report"

  // Why the file is not an older output of this kind, if it is not.
  std::function<std::optional<Objection>(OlderFile&)> objection;

  Output::Readers readers = Output::Readers::Usual;
  bool keeps_partial = false;  // what a job that fails has finished is kept as FILE.partial
  bool is_seal = false;        // it adds to an older seal, which nothing may replace
};

OutputKind report_kind(const std::string& path);
OutputKind chart_kind();
OutputKind signature_list_kind();
OutputKind signed_records_kind();
OutputKind encapsulations_kind();
OutputKind decapsulations_kind();

// For an output that is lines, each of which `fits`. `name` completes "FILE is not ...".
OutputKind lines_kind(std::string what, const std::string& name, const std::function<bool(std::string_view)>& fits);

// What a job writes for an item that has failed, in place of its result.
bool is_error_record(std::string_view line);

}  // namespace pqsign
