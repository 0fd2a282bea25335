#include "formats/envelopes/record/row.h"

#include <fmt/format.h>

#include <set>

#include "formats/envelopes/line_format.h"
#include "formats/envelopes/recognition.h"
#include "formats/lists/record_shapes.h"
#include "formats/text/json_members.h"

namespace pqsign::record {
namespace {

constexpr const char* sign_as_lines = "{--lines} signs whole records as they are, of any shape";

// Turns lines into records, and those into messages. What it gives lasts until the next line is read.
class Reader {
 public:
  Reader(const FormatSettings& settings, Subject subject)
      : settings_(settings),
        whole_lines_(subject == Subject::Lines),
        parser_(settings.own_keys ? RecordParser::Use::MessageAndKey : RecordParser::Use::Message) {}

  // A plain line is itself the record's message. Throws Error.
  const Record& read(std::string_view line) {
    if (whole_lines_) {
      line_.message = as_bytes(line);
      return line_;
    }

    try {
      return parser_.parse(line);
    } catch (const Error&) {
      if (const auto near_miss = line_of_another_format(settings_.catalogue, line)) throw InputError(*near_miss);
      throw;
    }
  }

  std::string_view id() const { return parser_.id(); }

  // Throws Error.
  Message message(const Record& record) const {
    if (record.mu) {
      if (!settings_.mode.external_mu) {
        throw InputError("mu_base64 is not accepted in this job", "it is accepted with {--external-mu} only");
      }
      if (record.message) throw InputError("both a message and mu_base64 are given");
      if (record.context) throw InputError("a context cannot be added to mu_base64, which already covers one");
      return Message::external_mu(*record.mu);
    }

    if (!record.message) throw InputError("the record has no 'message' or 'message_base64'", sign_as_lines);
    return Message::whole(*record.message, framing_of(settings_.mode, record.context));
  }

 private:
  const FormatSettings& settings_;
  const bool whole_lines_;
  RecordParser parser_;
  Record line_;
};

uint64_t message_size(const Record& record) { return record.message.value_or(ByteView()).size(); }

class Wrapper final : public LineWrapper {
 public:
  Wrapper(const FormatSettings& settings, Subject subject, bool writes_list)
      : settings_(settings), reader_(settings, subject), writes_list_(writes_list) {}

  Unsigned read(std::string_view line) override {
    const Record& record = reader_.read(line);
    if (record.signature && !settings_.resigning)
      throw InputError("the record already has a 'signature'", sign_as_lines);
    const Message message = reader_.message(record);
    if (record.message && message.framing.context.empty() && !settings_.mode.any_message)
      refuse_signed_text(*record.message);
    if (settings_.resigning) return {.message = message, .bytes = message_size(record)};
    return {message, record.key_id, record.alg, message_size(record)};
  }

  std::string_view id() const override { return reader_.id(); }

  void write(const Signed& item, TextBuffer& out) override {
    if (writes_list_) return write_list_entry(out, item.label, item.key, item.signature);

    JsonWriter json(out);
    settings_.resigning ? continue_unsigned(json, item) : json.continue_object(item.line);
    if (!item.named_alg) json.name("alg").word(item.key.algorithm().name);
    if (!item.named_key) json.name("key_id").word(item.key.id);
    json.name("signature").base64(item.signature).end_object().end_line();
  }

 private:
  // Begins the record again, without what was its older signer's.
  static JsonWriter& continue_unsigned(JsonWriter& json, const Signed& item) {
    json.begin_object();
    for (JsonMembers members(item.line); members.next();) {
      const std::string_view name = members.name();
      if (name == "public_key_base64") {
        json.name(name).base64(encode_public_key(item.key.public_half()));
      } else if (name != "alg" && name != "key_id" && name != "signature") {
        json.member(members.text());
      }
    }
    return json;
  }

  // Whoever can put a line into a stream must not get a release, a token or a certificate signed by that.
  void refuse_signed_text(ByteView message) const {
    for (const Envelope* envelope : settings_.catalogue.envelopes) {
      if (envelope->is_signed_text == nullptr || !envelope->is_signed_text(message)) continue;
      throw InputError(fmt::format("a signature on it would also be one on {}", envelope->signed_text),
                       "a {--context} keeps such signatures apart; or if that is meant, give {--any-message}");
    }
  }

  const FormatSettings& settings_;
  Reader reader_;
  const bool writes_list_;
};

class Opener final : public LineOpener {
 public:
  Opener(const FormatSettings& settings, Subject subject) : settings_(settings), reader_(settings, subject) {}

  std::optional<Failure> open(std::string_view line, Opened& opened) override {
    const Record& record = reader_.read(line);
    bytes_ = message_size(record);
    const bool lacks_signature = !settings_.in_list && !record.signature;
    if (lacks_signature && !record.error.empty()) throw never_signed(record);

    const Message message = reader_.message(record);
    if (lacks_signature) return Failure{Status::Missing, "the signature is missing"};

    opened.framing = message.framing;
    opened.claims.push_back({.signature = record.signature.value_or(ByteView()),
                             .key_id = record.key_id,
                             .alg = record.alg,
                             .own_key = settings_.own_keys ? &own_key_of(record) : nullptr,
                             .message = message});
    return std::nullopt;
  }

  std::string_view id() const override { return reader_.id(); }
  uint64_t bytes() const override { return bytes_; }

 private:
  const Key& own_key_of(const Record& record) {
    if (!record.public_key) throw InputError("the record has no 'public_key_base64'");
    const PublicKeyView key = decode_public_key(settings_.catalogue.algorithms, *record.public_key);
    admit(*key.algorithm);

    own_key_.algorithm = key.algorithm;
    own_key_.public_key.assign(key.key.begin(), key.key.end());
    return own_key_;
  }

  void admit(const Algorithm& algorithm) {
    if (admitted_.contains(&algorithm)) return;
    if (!algorithm.signs())
      throw InputError(fmt::format("the record's key is {}, which does not sign", algorithm.name));
    check_mode(settings_.mode, std::array{&algorithm});
    admitted_.insert(&algorithm);
  }

  const FormatSettings& settings_;
  Reader reader_;
  uint64_t bytes_ = 0;
  Key own_key_;
  std::set<const Algorithm*> admitted_;
};

template <Subject Of>
class Format final : public LineFormat {
 public:
  explicit Format(const FormatSettings& settings) : settings_(settings), writes_list_(settings.in_list || !is_json) {}

  Input input_to_sign() const override {
    return {.is_text = is_json, .names_keys = is_json, .is_repeated = !writes_list_};
  }
  Input input_to_verify() const override { return {.is_text = is_json, .holds_signatures = is_json}; }

  std::unique_ptr<LineWrapper> wrapper() const override {
    return std::make_unique<Wrapper>(settings_, Of, writes_list_);
  }
  std::unique_ptr<LineOpener> opener() const override { return std::make_unique<Opener>(settings_, Of); }

  // Records that are signed anew are an archive's, which may have no other copy of their messages.
  bool lines_have_owners() const override { return settings_.resigning && !writes_list_; }

  std::string_view mark_of_owner(std::string_view older_line) const override {
    constexpr std::string_view field = R"("key_id":")";
    const size_t start = older_line.rfind(field);
    return start == npos ? older_line : older_line.substr(start, older_line.find('"', start + field.size()) - start);
  }

  std::optional<ReasonToKeep> reason_to_keep(std::string_view older_line) const override {
    if (writes_list_ ? is_entry_for_line(older_line) : is_signed_record(older_line)) return std::nullopt;
    return ReasonToKeep{writes_list_ ? "is not a list of signatures on lines" : "is not a file of signed records"};
  }

  std::string_view unchecked() const override { return is_json ? "the fields beside each message are not signed" : ""; }

 private:
  static constexpr bool is_json = Of == Subject::Records;

  const FormatSettings settings_;
  const bool writes_list_;
};

// What the first line of a file says of its signature.
struct FirstRecord {
  Bytes signature;
  std::string key_id;
};

std::optional<FirstRecord> first_record(ByteView start) {
  const std::string_view text = trimmed(as_text(start));
  if (!text.starts_with('{')) return std::nullopt;

  const std::string_view line = text.substr(0, text.find('\n'));
  SecretBytes padded(line.begin(), line.end());
  padded.resize(line.size() + line_padding, ' ');
  RecordParser parser(RecordParser::Use::Entry);
  try {
    const Record& record = parser.parse(as_text(padded).substr(0, line.size()));
    if (!record.signature) return std::nullopt;
    return FirstRecord{{record.signature->begin(), record.signature->end()}, std::string(record.key_id.value_or(""))};
  } catch (const Error&) {
    return std::nullopt;
  }
}

void describe(const Catalogue& /*catalogue*/, Specimen& file, TextBuffer& out) {
  const FirstRecord first = first_record(file.start()).value();

  JsonWriter json(out);
  json.begin_object().name("type").word("signed records").name("lines").number(file.count_lines());
  file.write_signer(json, first.signature, first.key_id);
  json.end_object().end_line();
}

}  // namespace

constexpr Envelope row = {
    .format = "raw",
    .noun = "JSON Lines, such as signed records or a list",
    .how_to_read = "{--format} raw reads signed records with {--jsonl}, and a list with {--signatures}",
    .lines = make_format<LineFormat, Format<Subject::Lines>>,
    .records = make_format<LineFormat, Format<Subject::Records>>,
    .is_bare = true,
    .takes_mode = true,
    .mismatch_hint = mismatch_in_a_mode,
    .recognises = [](const Catalogue& /*catalogue*/, ByteView start) { return first_record(start).has_value(); },
    .describe = describe,
};

}  // namespace pqsign::record
