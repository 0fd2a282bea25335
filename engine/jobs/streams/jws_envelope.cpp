#include "engine/jobs/streams/jws_envelope.h"

#include <fmt/core.h>

#include "engine/jobs/run/mode.h"
#include "formats/envelopes/jws.h"
#include "formats/keys/jwk.h"
#include "formats/text/encoding.h"
#include "formats/text/text.h"

namespace pqsign {
namespace {

PublicKeyView public_half(const KnownKey& key) { return {key.key.algorithm, key.key.public_key}; }

[[noreturn]] void refuse_for_jws(const Algorithm& algorithm) {
  throw RequestError(fmt::format("a JWS token cannot be had with {}", algorithm.name),
                     "use a key of ml-dsa-44, ml-dsa-65 or ml-dsa-87");
}

class JwsWrapper final : public LineWrapper {
 public:
  JwsWrapper(Job& job, const KnownKey& key, std::string_view header) : job_(job), key_(key), header_(header) {}

  void add(const Lines& lines, Signer& signer) override {
    items_.clear();
    signed_texts_.truncate(0);
    for (const Lines::Line& line : lines) {
      Item& item = items_.emplace_back(Item{.line = line.number, .bytes = line.size, .start = signed_texts_.size()});
      try {
        append_signed_text(lines[line]);
        item.size = signed_texts_.size() - item.start;
        item.ticket = signer.add(key_, Message::whole(as_bytes(signed_text(item))));
      } catch (const Error& error) {
        item.failure = Failure::of(error);
      }
    }
  }

  void write(const Signer& signer, Page& page) override {
    for (Item& item : items_) {
      try {
        if (!item.failure) write(item, signer.signature(item.ticket), page);
      } catch (const Error& error) {
        item.failure = Failure::of(error);
      }
      if (item.failure) job_.failed(page, {.line = item.line}, *item.failure);
    }
  }

 private:
  struct Item {
    uint64_t line;
    uint64_t bytes;
    size_t start;  // in signed_texts_
    size_t size = 0;
    Ticket ticket{};
    std::optional<Failure> failure;
  };

  void append_signed_text(std::string_view payload) {
    if (payload.size() > longest_jws_payload) {
      throw InputError(fmt::format("the line is longer than a token's limit of {} MiB", longest_jws_payload >> 20),
                       "sign so large a message as a file");
    }
    (signed_texts_ += header_) += ".";
    append_base64url(signed_texts_, as_bytes(payload));
  }

  std::string_view signed_text(const Item& item) const { return signed_texts_.view().substr(item.start, item.size); }

  void write(const Item& item, ByteView signature, Page& page) const {
    job_.ledger().passed(page, {.line = item.line}, key_.id, item.bytes);
    (page.records += signed_text(item)) += ".";
    append_base64url(page.records, signature);
    page.records += "\n";
  }

  Job& job_;
  const KnownKey& key_;
  std::string_view header_;
  std::vector<Item> items_;
  TextBuffer signed_texts_;
};

}  // namespace

// A token's alg must be that of a trusted key, and only such keys are tried. So it cannot choose how it is verified.
class JwsVerification::Opener final : public LineOpener {
 public:
  explicit Opener(const JwsVerification& shared) : shared_(shared) {}

  void begin(const Lines& /*lines*/) override {}

  void add(const Lines& lines, const Lines::Line& line, Verdicts& verdicts) override {
    Verdicts::Verdict& verdict = verdicts.add_item({.line = line.number});
    try {
      verdict.failure = read(lines[line]);
      if (verdict.failure) return;
      verdict.bytes = payload_.size();
      verdict.has_other_tries = header_.named_key != nullptr && shared_.policy_.trusted().keys().size() > 1;
      verdict.failure = add_tries(header_.named_key, verdicts);
    } catch (const Error& error) {
      verdict.failure = Failure::of(error);
    }
  }

  // A kid is only a hint.
  void add_other_tries(const Lines& lines, const Lines::Line& line, Verdicts& verdicts) override {
    if (!read(lines[line])) add_tries(nullptr, verdicts);
  }

 private:
  // Most tokens of a stream have the header of the one before, which is then not parsed again.
  struct KnownHeader {
    std::optional<std::string> encoded;
    std::optional<Failure> failure;
    const Algorithm* algorithm = nullptr;
    const KnownKey* named_key = nullptr;
  };

  static Failure invalid(std::string reason, Hint hint = {}) {
    return {Status::Invalid, std::move(reason), std::move(hint)};
  }

  std::optional<Failure> read(std::string_view line) {
    line = trimmed(without_marks(line));
    if (line.starts_with('{')) {
      if (is_error_record(line)) return Failure{Status::Error, "the line was not signed: an error stands in its place"};
      return invalid("the line is JSON, not a compact JWS token",
                     "{--format} raw reads signed records with {--jsonl}, and a list with {--signatures}");
    }
    const std::optional<Token> token = split_token(line);
    if (!token) return invalid("the line is not a JWS token, which has three parts");
    if (header_.encoded != token->header) read_header(token->header);
    if (header_.failure) return header_.failure;
    if (!from_base64url(token->payload, payload_)) return invalid("the token's payload is not base64url");
    if (!from_base64url(token->signature, signature_)) {
      if (line.find('\r') == std::string_view::npos) return invalid("the token's signature is not base64url");
      return invalid("the line has a carriage return within it", "end each token with LF or CRLF, and nothing else");
    }
    signed_text_ = token->signed_text;
    return std::nullopt;
  }

  void read_header(std::string_view encoded) {
    header_ = {std::string(encoded)};
    try {
      const JwsHeader header = parse_jws_header(encoded);
      if (!header.fault.empty()) throw InputError(header.fault);
      header_.algorithm = algorithm_of_jose_name(shared_.algorithms_, header.alg);
      if (header_.algorithm == nullptr) {
        throw InputError(fmt::format("the token's alg is '{}', which no trusted key has", excerpt(header.alg)));
      }
      const auto named = shared_.by_thumbprint_.find(header.kid.value_or(""));
      if (named != shared_.by_thumbprint_.end() && &named->second->algorithm() == header_.algorithm) {
        header_.named_key = named->second;
      }
    } catch (const Error& error) {
      header_.failure = invalid(error.what());
    }
  }

  // Under one key or, if that is null, under each that could have signed.
  std::optional<Failure> add_tries(const KnownKey* key, Verdicts& verdicts) {
    Claim claim{.signature = signature_, .alg = header_.algorithm->name};
    if (key != nullptr) claim.key_id = key->id;
    if (auto failure = shared_.policy_.candidates(claim, candidates_)) return failure;
    verdicts.add_tries(candidates_, Message::whole(as_bytes(signed_text_)), signature_);
    return std::nullopt;
  }

  const JwsVerification& shared_;
  KnownHeader header_;
  std::string_view signed_text_;
  Bytes payload_;
  Bytes signature_;
  KeyList candidates_;
};

OutputKind tokens_kind() { return lines_kind("the tokens", "a file of JWS tokens", looks_like_token); }

JwsSigning::JwsSigning(Job& job, const Mode& mode, const KnownKey& key) : job_(job), key_(key) {
  if (jose_name(key.algorithm()).empty()) refuse_for_jws(key.algorithm());
  check_standard_mode(mode, std::array{&key.algorithm()});
  header_ = encode_jws_header(public_half(key), mode.format.jws_header);
}

std::unique_ptr<LineWrapper> JwsSigning::wrapper() const { return std::make_unique<JwsWrapper>(job_, key_, header_); }

// Trusted keys of other algorithms are merely unneeded.
JwsVerification::JwsVerification(Algorithms algorithms, const Mode& mode, const Policy& policy)
    : algorithms_(algorithms), policy_(policy) {
  const Keyring& trusted = policy.trusted();
  for (const KnownKey& key : trusted.keys()) {
    if (!jose_name(key.algorithm()).empty()) by_thumbprint_.emplace(jwk_thumbprint(public_half(key)), &key);
  }
  if (by_thumbprint_.empty() && !trusted.keys().empty()) refuse_for_jws(trusted.keys().front().algorithm());
  check_standard_mode(mode, trusted.algorithms());
}

std::unique_ptr<LineOpener> JwsVerification::opener() const { return std::make_unique<Opener>(*this); }

}  // namespace pqsign
