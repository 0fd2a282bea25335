#include "formats/envelopes/seal/row.h"

#include "formats/envelopes/seal/checkpoint.h"
#include "formats/text/json_fields.h"

namespace pqsign::seal {
namespace {

void describe_checkpoint(JsonWriter& json, const DsseEnvelope& envelope, const Specimen& file) {
  const Checkpoint checkpoint = parse_checkpoint(envelope);
  json.name("size").number(checkpoint.size).name("digest").word(checkpoint.root.algorithm->name);
  json.name("root").hex(checkpoint.root.view()).name("created").text(checkpoint.created);
  json_fields::write_meta(json, checkpoint.meta);
  write_signers(json, envelope, file);
}

// By its last finished line.
void describe_seal(const Catalogue& /*catalogue*/, Specimen& file, TextBuffer& out) {
  const SecretBytes text = file.take_all();
  const std::string_view lines = trimmed(as_text(text).substr(0, as_text(text).rfind('\n') + 1));
  const std::string_view last = lines.substr(lines.rfind('\n') + 1);

  JsonWriter json(out);
  json.begin_object().name("type").word("seal");
  json.name("checkpoints").number(lines.empty() ? 0 : std::ranges::count(lines, '\n') + 1);
  if (!lines.empty()) describe_checkpoint(json, parse_envelope({last.begin(), last.end()}), file);
  json.end_object().end_line();
}

void describe_proof(const Catalogue& /*catalogue*/, Specimen& file, TextBuffer& out) {
  const Proof proof = parse_proof(file.take_all());

  JsonWriter json(out);
  json.begin_object().name("type").word("proof");
  json.name("line").number(proof.line).name("message").text(as_text(proof.message));
  describe_checkpoint(json, proof.checkpoint, file);
  json.end_object().end_line();
}

}  // namespace

constexpr Envelope row = {
    .format = "raw",
    .noun = "a seal",
    .how_to_read = "{--seal} reads a seal, and {--lines} its log",
    .seals = true,
    .most_signers = most_bundle_signatures,
    .takes_mode = true,
    .holds_values = true,
    .classical_keys = ClassicalKeys::Accepted,
    .is_irreplaceable = true,
    .mismatch = dsse_mismatch,
    .mismatch_hint = dsse_mismatch_hint,
    .recognises = [](const Catalogue& /*catalogue*/, ByteView start) { return holds_checkpoint(as_text(start)); },
    .describe = describe_seal,
};

// Its checkpoint is judged as a seal's is.
constexpr Envelope proof_row = {
    .format = "raw",
    .noun = "a proof",
    .how_to_read = "{--proof} reads a proof",
    .recognises = [](const Catalogue& /*catalogue*/, ByteView start) { return could_be_proof(as_text(start)); },
    .describe = describe_proof,
};

}  // namespace pqsign::seal
