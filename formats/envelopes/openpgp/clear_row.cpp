// The frame of RFC 9580, section 7. A file is one frame and nothing else, so that no reader can take other text for
// the signed one.
#include "formats/envelopes/openpgp/document.h"
#include "formats/envelopes/openpgp/key_files.h"
#include "formats/envelopes/openpgp/row.h"
#include "formats/envelopes/recognition.h"
#include "formats/keys/private_key_check.h"
#include "formats/lists/checksum_list_check.h"
#include "formats/text/encoding.h"

namespace pqsign::openpgp {
namespace {

constexpr size_t longest_clear_text = size_t{64} << 20;
constexpr size_t largest_frame = 2 * longest_clear_text + (size_t{1} << 20);  // each line may need an escape
constexpr std::string_view frame_start = "-----BEGIN PGP SIGNED MESSAGE-----";
constexpr std::string_view frame_signature = "-----BEGIN PGP SIGNATURE-----";

// Takes a line and its ending, and gives what is signed of it. Programs disagree on a CR that ends no line, and a
// terminal hides what stands before one.
std::string_view take_line(std::string_view& text) {
  const size_t end = text.find('\n');
  std::string_view line = text.substr(0, end);
  text.remove_prefix(end == npos ? text.size() : end + 1);
  if (end != npos && line.ends_with('\r')) line.remove_suffix(1);
  if (line.find('\r') != npos) throw InputError("the text has a carriage return that ends no line");
  return line.substr(0, line.find_last_not_of(" \t") + 1);
}

bool is_hash_header(std::string_view line) {
  constexpr std::array<std::string_view, 6> names = {"SHA224", "SHA256", "SHA384", "SHA512", "SHA3-256", "SHA3-512"};
  constexpr std::string_view start = "Hash: ";
  if (!line.starts_with(start)) return false;
  for (size_t at = start.size(), comma = 0; comma != npos; at = comma + 1) {
    comma = line.find(',', at);
    if (std::ranges::count(names, trimmed(line.substr(at, comma - at))) == 0) return false;
  }
  return true;
}

struct ClearText {
  SecretBytes text;
  Bytes packets;
};

// Throws Error.
ClearText parse_frame(ByteView file) {
  if (file.size() > largest_frame) throw InputError("it is past the limit for a clear signature");
  std::string_view rest = trimmed(as_text(file));
  if (take_line(rest) != frame_start) throw InputError("there is other text before the signed message");
  for (std::string_view header; !(header = take_line(rest)).empty();) {
    if (!is_hash_header(header)) throw InputError("the signed message has a header, which is not signed");
  }

  ClearText clear;
  for (bool is_first = true;; is_first = false) {
    const std::string_view from_here = rest;
    if (rest.empty()) damaged("clear signature");
    std::string_view line = take_line(rest);
    if (line == frame_signature && !is_first) {
      clear.packets = dearmoured_signatures(from_here);
      return clear;
    }
    if (from_here.starts_with("- ")) {
      line.remove_prefix(std::min<size_t>(2, line.size()));
    } else if (line.starts_with('-')) {
      throw InputError("a line of the signed text begins with a dash that is not escaped");
    }
    if (!is_first) clear.text.push_back('\n');
    append(clear.text, as_bytes(line));
  }
}

bool has_frame(const Catalogue& /*catalogue*/, ByteView start) {
  return trimmed(as_text(start)).starts_with(frame_start);
}

class ClearWrapper final : public FileWrapper, Tap {
 public:
  void ask(Content& content, const Signing& signing) override {
    text_.clear();
    signing_.begin(signing.keys, Type::Text);
    content.taps.push_back(this);
  }

  std::optional<Failure> objection() override {
    const SecretBytes text = decode_text(std::move(text_));
    if (text.empty()) throw InputError("it is empty", "the command that was to make it may have failed");
    if (holds_private_key(text)) throw RefusedError("it holds a private key, which this job would give away");
    if (!is_utf8(as_text(text)) || std::ranges::count(text, 0) > 0) {
      throw InputError("it is not text in UTF-8", "leave out {--clear}, for a signature beside it");
    }
    frame(as_text(text));
    return std::nullopt;
  }

  Message message(const Content& /*content*/, size_t key) override { return signing_.message(key); }

  Bytes wrap(std::span<const ByteView> signatures) override {
    return joined(as_bytes(framed_), armoured(signature_label, signing_.packets(signatures)));
  }

 private:
  void take(ByteView piece) override {
    if (text_.size() + piece.size() > longest_clear_text) {
      throw InputError(fmt::format("it is past the limit of {} MiB for a clear signature", longest_clear_text >> 20),
                       "leave out {--clear}, for a signature beside it");
    }
    append(text_, piece);
  }

  // The line ending before the signature is not signed, so the text's own last one shows as a blank line.
  void frame(std::string_view text) {
    framed_ = fmt::format("{}\n\n", frame_start);
    for (bool is_last = false; !is_last;) {
      is_last = text.find('\n') == npos;
      const std::string_view whole = text.substr(0, text.find_first_of("\r\n"));
      const std::string_view line = take_line(text);
      if (line.size() < whole.size() && is_checksum_list(as_bytes(whole))) {
        throw InputError("a checksum line ends in white space, which a clear signature would drop from its name",
                         "rename the file, or leave out {--clear}");
      }
      if (line.starts_with('-') || line.starts_with("From ")) framed_ += "- ";
      framed_.append(line).push_back('\n');
      signing_.take(as_bytes(line));
      if (!is_last) signing_.take(as_bytes("\n"));
    }
  }

  DocumentSigning signing_;
  SecretBytes text_;
  std::string framed_;
};

// Its content is what text_in() gives.
class ClearOpener final : public FileOpener {
 public:
  std::optional<Failure> open(Bytes stored, Content& content, Opened& opened) override {
    try {
      checking_.begin(parse_frame(stored).packets, std::array{Type::Text});
    } catch (const Error& error) {
      return unreadable_signature(error);
    }
    checking_.add_claims(opened);
    content.taps.push_back(&checking_);
    return std::nullopt;
  }

  void complete(const Content& /*content*/, Opened& opened) override { checking_.complete(opened); }

 private:
  DocumentChecking checking_;
};

class ClearFormat final : public FileFormat {
 public:
  explicit ClearFormat(const FormatSettings& settings) : catalogue_(settings.catalogue) {}

  std::unique_ptr<FileWrapper> wrapper() const override { return std::make_unique<ClearWrapper>(); }
  std::unique_ptr<FileOpener> opener() const override { return std::make_unique<ClearOpener>(); }
  bool is_text() const override { return true; }

  SecretBytes text_in(ByteView stored) const override {
    if (as_text(stored).find(frame_start) != npos) return parse_frame(stored).text;
    throw InputError("it has no clear signature", format_hint(catalogue_, stored));
  }

  std::optional<ReasonToKeep> reason_to_keep(ByteView older, Name /*name*/, const Keyring& keys) const override {
    if (!has_frame(catalogue_, older)) return ReasonToKeep{"is not a text in a clear signature"};
    try {
      const Bytes packets = parse_frame(older).packets;
      const std::vector<Signature> signatures = parse_signatures(packets);
      const Signature* other = first_by_another(signatures, keys);
      if (other == nullptr) return std::nullopt;
      return ReasonToKeep{signed_by_another(issuer_in_words(*other)).reason};
    } catch (const Error& error) {
      return ReasonToKeep{keep_unreadable(error).reason};
    }
  }

 private:
  const Catalogue catalogue_;
};

void describe_clear(const Catalogue& /*catalogue*/, Specimen& file, TextBuffer& out) {
  const ClearText clear = parse_frame(file.take_all());
  JsonWriter json(out);
  json.begin_object().name("type").word("openpgp clear signature").name("bytes").number(clear.text.size());
  describe_signatures(json, parse_signatures(clear.packets));
  json.end_object().end_line();
}

}  // namespace

constexpr Envelope clear_row = {
    .format = "openpgp",
    .noun = "a clear signature",
    .how_to_read = "{--format} openpgp {--clear} reads a text in a clear signature",
    .clear_texts = make_format<FileFormat, ClearFormat>,
    .largest = largest_frame,
    .most_signers = most_signatures,
    .own_keys = &key_format,
    .is_salted = true,
    .recognises = has_frame,
    .describe = describe_clear,
};

}  // namespace pqsign::openpgp
