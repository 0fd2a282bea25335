#include "formats/envelopes/seal/row.h"

#include "formats/envelopes/seal/checkpoint.h"
#include "formats/lists/record.h"
#include "formats/text/encoding.h"

namespace pqsign::seal {
namespace {

void describe_checkpoint(JsonWriter& json, const DsseEnvelope& envelope, const Specimen& file) {
  write_members(json, parse_checkpoint(envelope));
  write_signers(json, envelope, file);
}

// Counts the finished lines of a seal, and keeps the last.
class SealEnd {
 public:
  void take(std::string_view piece) {
    for (size_t end = 0; (end = piece.find('\n')) != npos; piece.remove_prefix(end + 1)) {
      line_ += piece.substr(0, end);
      end_line(true);
    }
    line_ += piece;
    if (line_.size() > longest_line) throw InputError("it has a line that is too long to be a checkpoint");
  }

  void end_line(bool has_line_end) {
    const std::string_view bare = without_marks(line_);
    if (!is_blank(bare)) is_unfinished_ = is_unfinished_checkpoint(bare, has_line_end);
    if (!is_blank(bare) && !is_unfinished_) {
      last_ = bare;
      ++count_;
    }
    line_.clear();
  }

  uint64_t count() const { return count_; }
  const std::string& last() const { return last_; }
  bool is_unfinished() const { return is_unfinished_; }

 private:
  std::string line_;
  std::string last_;
  uint64_t count_ = 0;
  bool is_unfinished_ = false;
};

// By its last checkpoint.
void describe_seal(const Catalogue& /*catalogue*/, Specimen& file, TextBuffer& out) {
  SealEnd end;
  file.for_each_piece([&](std::string_view piece) { end.take(piece); });
  end.end_line(false);

  JsonWriter json(out);
  json.begin_object().name("type").word("seal").name("checkpoints").number(end.count());
  if (end.is_unfinished()) json.name("last_line_unfinished").boolean(true);
  if (end.count() > 0) describe_checkpoint(json, parse_envelope({end.last().begin(), end.last().end()}), file);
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
