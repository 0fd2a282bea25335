// What sign and verify work on, in which format, and where its signatures are.
#pragma once

#include "engine/jobs/requests/options.h"
#include "engine/jobs/run/selection.h"

namespace pqsign {

void describe_shard(Options& options, std::optional<Shard>& shard);

struct ItemOptions {
  enum class Purpose { Signing, Verifying };

  FileSelection files;
  OptionalText jsonl, lines;
  Mode mode;
  OptionalText single, signature_dir, signatures, bundle, seal, seal_dir;
  bool in_place = false;

  void describe_inputs(Options& options);
  // The formats and their own options come from the table.
  void describe_mode(Options& options, Envelopes envelopes, Purpose purpose);
  void describe_places(Options& options, const OptionText& single_text);

  // The row of the format that was chosen. Throws RequestError if it does not go with the other options.
  const Envelope& checked_envelope(const Options& options, Envelopes envelopes, Subject subject, Purpose purpose) const;

  Subject subject() const;
  bool has_files() const { return !files.names.empty() || files.manifest || files.tree; }
  bool has_stream() const { return jsonl || lines; }
  bool seals() const { return seal || seal_dir; }
  bool names_standard_input() const;
  const char* noun() const { return jsonl ? "record" : lines ? "line" : "file"; }

  StreamSelection stream() const;
  SignaturePlace place() const;

  // Whether the format puts signatures within the files that they sign.
  bool signs_within(Envelopes envelopes) const;
};

}  // namespace pqsign
