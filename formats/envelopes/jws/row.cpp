#include "formats/envelopes/jws/row.h"

#include <fmt/format.h>

#include <unordered_map>

#include "formats/envelopes/jws/token.h"
#include "formats/envelopes/jws/token_claims.h"
#include "formats/envelopes/line_format.h"
#include "formats/envelopes/record/row.h"
#include "formats/keys/jwk.h"
#include "formats/lists/record_shapes.h"

namespace pqsign::jws {
namespace {

constexpr const char* header_option = "--header";

constexpr const char* json_form = "a JWS in its JSON form, and only the compact form is read";
constexpr const char* make_compact =
    R"(convert it with jq -r '.payload as $p | (.signatures // [.])[] | [.protected, $p, .signature] | join(".")')";

void check_header(std::span<const std::string> pairs) {
  for (const auto& [name, value] : distinct_pairs(pairs)) check_jws_member(name);
}

constexpr std::array<FormatOption, 1> options = {{{.name = header_option,
                                                   .placeholder = "KEY=VALUE",
                                                   .description = "For jws: put this in each token's header",
                                                   .repeatable = true,
                                                   .check = check_header}}};

class Wrapper final : public LineWrapper {
 public:
  Wrapper(std::string_view header, bool has_claims) : header_(header), has_claims_(has_claims) {}

  Unsigned read(std::string_view line) override {
    if (line.size() > longest_jws_payload) {
      throw InputError(fmt::format("the line is longer than a token's limit of {} MiB", longest_jws_payload >> 20),
                       "sign so large a message as a file");
    }

    if (has_claims_ || ClaimsReader::may_have_dates(line)) claims_.check(line);
    signed_text_.truncate(0);
    append_signed_text(signed_text_, line);
    return {.message = Message::whole(as_bytes(signed_text_.view())), .bytes = line.size()};
  }

  std::optional<size_t> token_size(std::string_view line, const KnownKey& key) const override {
    const auto after_a_dot = [](size_t size) { return 1 + divide_up<size_t>(4 * size, 3); };
    return header_.size() + after_a_dot(payload_of(line).size()) + after_a_dot(key.algorithm().signature_size);
  }

  void write(const Signed& item, TextBuffer& out) override {
    append_signed_text(out, item.line);
    append_base64url(out += ".", item.signature);
    out += "\n";
  }

 private:
  std::string_view payload_of(std::string_view line) const { return has_claims_ ? trimmed(line) : line; }

  void append_signed_text(TextBuffer& out, std::string_view line) const {
    append_base64url((out += header_) += ".", as_bytes(payload_of(line)));
  }

  std::string_view header_;
  const bool has_claims_;
  ClaimsReader claims_;
  TextBuffer signed_text_;
};

// Gives a token that has been verified to another key. Its payload stays as it is.
class Rewrapper final : public LineWrapper {
 public:
  explicit Rewrapper(const KnownKey& key) : key_(key) {}

  Unsigned read(std::string_view line) override {
    signed_text_.truncate(0);
    const size_t digits = append_signed_text(signed_text_, line);
    return {.message = Message::whole(as_bytes(signed_text_.view())), .bytes = digits * 3 / 4};
  }

  void write(const Signed& item, TextBuffer& out) override {
    append_signed_text(out, item.line);
    append_base64url(out += ".", item.signature);
    out += "\n";
  }

 private:
  // Returns the length of the encoded payload.
  size_t append_signed_text(TextBuffer& out, std::string_view line) {
    const Token token = split_token(trimmed(line)).value();
    if (token.header != older_header_) {
      header_ = reissue_jws_header(key_, token.header);
      older_header_ = token.header;
    }
    ((out += header_) += ".") += token.payload;
    return token.payload.size();
  }

  const KnownKey& key_;
  std::string older_header_;  // which most tokens share with the one before
  std::string header_;
  TextBuffer signed_text_;
};

using KeysByKid = std::unordered_map<std::string, const KnownKey*>;

// A token's alg must be that of a trusted key, and only such keys are tried. So it cannot choose how it is verified.
class Opener final : public LineOpener {
 public:
  Opener(Algorithms algorithms, const KeysByKid& keys) : algorithms_(algorithms), keys_(keys) {}

  std::optional<Failure> open(std::string_view line, Opened& opened) override {
    line = trimmed(line);
    if (line.starts_with('{')) return failure_of_json(line);

    const std::optional<Token> token = split_token(line);
    if (!token) return invalid("the line is not a JWS token, which has three parts");
    if (header_.encoded != token->header) read_header(token->header);
    if (header_.failure) return header_.failure;

    if (!from_base64url(token->payload, payload_)) return invalid("the token's payload is not base64url");
    if (!from_base64url(token->signature, signature_)) {
      if (line.find('\r') == npos) return invalid("the token's signature is not base64url");
      return invalid("the line has a carriage return within it", "end each token with LF or CRLF, and nothing else");
    }

    claims_.read_dates(as_text(payload_), opened.terms);
    if (payload_.empty())
      opened.doubt = invalid("its payload may be detached, and must then be put back between the dots");
    opened.claims.push_back({.signature = signature_,
                             .alg = header_.algorithm->name,
                             .key_hint = header_.key_hint,
                             .message = Message::whole(as_bytes(token->signed_text))});
    return std::nullopt;
  }

  uint64_t bytes() const override { return payload_.size(); }
  ByteView payload() const override { return payload_; }

 private:
  // Most tokens of a stream have the header of the one before, which is then not parsed again.
  struct KnownHeader {
    std::optional<std::string> encoded;
    std::optional<Failure> failure;
    const Algorithm* algorithm = nullptr;
    std::string_view key_hint;
  };

  static Failure invalid(std::string reason, Hint hint = {}) {
    return {Status::Invalid, std::move(reason), std::move(hint)};
  }

  static Failure failure_of_json(std::string_view line) {
    if (is_error_record(line)) return {Status::Error, "the line was not signed: an error stands in its place"};
    if (looks_like_json_token(line)) return invalid(fmt::format("the line is {}", json_form), make_compact);
    return invalid("the line is JSON, not a compact JWS token", record::row.how_to_read);
  }

  void read_header(std::string_view encoded) {
    header_ = {std::string(encoded)};
    try {
      const JwsHeader header = parse_jws_header(encoded);
      if (!header.fault.empty()) throw InputError(header.fault);

      header_.algorithm = algorithm_of_jose_name(algorithms_, header.alg);
      if (header_.algorithm == nullptr) {
        throw InputError(fmt::format("the token's alg is '{}', which no trusted key has", excerpt(header.alg)));
      }
      if (const auto named = keys_.find(header.kid.value_or("")); named != keys_.end())
        header_.key_hint = named->second->id;
    } catch (const Error& error) {
      header_.failure = invalid(error.what());
    }
  }

  Algorithms algorithms_;
  const KeysByKid& keys_;
  KnownHeader header_;
  ClaimsReader claims_;
  Bytes payload_;
  Bytes signature_;
};

[[noreturn]] void refuse(const Algorithm& algorithm) {
  throw RequestError(fmt::format("a JWS token cannot be had with {}", algorithm.name),
                     "use a key of ml-dsa-44, ml-dsa-65 or ml-dsa-87");
}

class Format final : public LineFormat {
 public:
  explicit Format(const FormatSettings& settings)
      : algorithms_(settings.catalogue.algorithms),
        members_(distinct_pairs(settings.mode.values_of(header_option))),
        resigning_(settings.resigning) {}

  void prepare_signing(const Keyring& keys, const ReadKeySource& /*read*/) override {
    const KnownKey& key = keys.keys().front();
    if (jose_name(key.algorithm()).empty()) refuse(key.algorithm());
    header_ = encode_jws_header(key, members_);
    key_ = &key;
  }

  void prepare_verifying(const Keyring& keys) override {
    for (const KnownKey& key : keys.keys()) {
      if (!jose_name(key.algorithm()).empty()) by_kid_.emplace(jose_key_id(key), &key);
    }
    if (by_kid_.empty() && !keys.keys().empty()) refuse(keys.keys().front().algorithm());
  }

  Input input_to_sign() const override { return {.is_text = promises_claims(members_), .is_repeated = true}; }
  Input input_to_verify() const override { return {.is_text = true, .holds_signatures = true}; }

  std::unique_ptr<LineWrapper> wrapper() const override {
    if (resigning_) return std::make_unique<Rewrapper>(*key_);
    return std::make_unique<Wrapper>(header_, promises_claims(members_));
  }
  std::unique_ptr<LineOpener> opener() const override { return std::make_unique<Opener>(algorithms_, by_kid_); }

  bool lines_have_owners() const override { return true; }

  std::string_view mark_of_owner(std::string_view older_line) const override {
    return older_line.substr(0, older_line.find('.'));
  }

  std::optional<ReasonToKeep> reason_to_keep(std::string_view older_line) const override {
    if (looks_like_token(older_line)) return std::nullopt;
    return ReasonToKeep{"is not a file of JWS tokens"};
  }

  std::string_view unchecked() const override { return "no claim was checked but exp and nbf"; }

 private:
  Algorithms algorithms_;
  const Meta members_;
  const bool resigning_;
  const KnownKey* key_ = nullptr;  // that signs
  std::string header_;
  KeysByKid by_kid_;
};

// By the first of them.
void describe(const Catalogue& catalogue, Specimen& file, TextBuffer& out) {
  const std::string_view start = trimmed(as_text(file.start()));
  if (looks_like_json_token(start)) throw InputError(fmt::format("it is {}", json_form), make_compact);
  const JwsHeader header = parse_jws_header(start.substr(0, start.find('.')));
  const Algorithm* algorithm = algorithm_of_jose_name(catalogue.algorithms, header.alg);

  JsonWriter json(out);
  json.begin_object().name("type").word("jws tokens").name("lines").number(file.count_lines());
  json.name("alg").text(algorithm != nullptr ? algorithm->name : header.alg);
  json.name("header").foreign(header.json).end_object().end_line();
}

}  // namespace

constexpr Envelope row = {
    .format = "jws",
    .noun = "a JWS token",
    .how_to_read = "tokens are for {--format} jws {--lines} FILE",
    .options = options,
    .lines = make_format<LineFormat, Format>,
    .recognises =
        [](const Catalogue& /*catalogue*/, ByteView start) {
          return looks_like_token(as_text(start)) || looks_like_json_token(as_text(start));
        },
    .describe = describe,
    .is_signed_text = is_token_less_its_signature,
    .signed_text = "a token",
};

}  // namespace pqsign::jws
