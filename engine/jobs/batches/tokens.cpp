#include "engine/jobs/batches/tokens.h"

#include <fmt/format.h>

#include "engine/core/memory/prefetch.h"
#include "engine/core/memory/uncached_copy.h"
#include "engine/jobs/batches/runs.h"
#include "engine/jobs/run/ledger.h"
#include "engine/keys/private_key_guard.h"
#include "engine/session/signer.h"
#include "engine/session/verifier.h"
#include "formats/envelopes/line_format.h"

namespace pqsign {
namespace {

// Gives texts as a line format takes them, with line_padding readable bytes after each. For one thread.
class PaddedTexts {
 public:
  explicit PaddedTexts(const Texts& texts) : texts_(texts) {}

  // It lasts until the next call.
  std::string_view at(size_t index) {
    const ByteView text = texts_.at(index);
    const ByteView next = index + 1 < texts_.count ? texts_.at(index + 1) : ByteView();
    if (next.size() >= line_padding && next.data() == text.data() + text.size()) return as_text(text);
    if (text.size() > longest_line + signature_allowance) {
      throw InputError(fmt::format("it is longer than the limit of {} MiB", longest_line >> 20));
    }

    copy_.truncate(0);
    copy_ += as_text(text);
    std::ranges::fill(copy_.extend(line_padding), 0);
    return copy_.view().substr(0, text.size());
  }

 private:
  const Texts& texts_;
  TextBuffer copy_;
};

const Envelope& token_envelope(const Session& session, const Mode& mode) {
  const Envelope& row = envelope_for(session.environment().envelopes, mode.format, Subject::Lines);
  if (row.is_bare) throw RequestError(fmt::format("the format {} has no tokens", mode.format));
  return row;
}

std::unique_ptr<LineFormat> format_to_sign(Session& session, const Mode& mode) {
  const Envelope& row = token_envelope(session, mode);
  const Keyring& keys = session.keys().ring();
  check_mode(mode, keys.algorithms(), row.classical_keys);
  check_signers(mode, session.keys());
  std::unique_ptr<LineFormat> format = row.lines({.catalogue = session.environment(), .mode = mode});
  format->prepare_signing(keys, read_key_source);
  return format;
}

class TokenSigner {
 public:
  TokenSigner(Session& session, const LineFormat& format, const Texts& payloads, std::span<const int64_t> offsets,
              ByteSpan tokens)
      : signer_(session),
        key_(session.keys().ring().choose({})),
        wrapper_(format.wrapper()),
        payloads_(payloads),
        offsets_(offsets),
        tokens_(tokens) {}

  void operator()(const Run& run, const Devices::Device& device) {
    signer_.sign(device, run.size(), [&](Signer::Attempt /*attempt*/) {
      tickets_.clear();
      for (size_t i = run.first; i < run.end; ++i) tickets_.push_back(add(i));
    });

    // A few are composed in the cache, and then moved to their place.
    for (size_t i = run.first; i < run.end; ++i) {
      if (i + 1 < run.end) prefetch(signer_.signature(tickets_[i + 1 - run.first]));
      compose(i, signer_.signature(tickets_[i - run.first]));
      if (composed_.size() < composed_at_once && i + 1 < run.end) continue;
      copy_uncached(as_bytes(composed_.view()), tokens_.first(offsets_[i + 1]).last(composed_.size()));
      composed_.truncate(0);
    }
    finish_uncached_copies();
  }

 private:
  static constexpr size_t composed_at_once = 16384;

  Ticket add(size_t index) {
    try {
      return signer_.add(key_, wrapper_->read(payloads_.at(index)).message);
    } catch (const Error& error) {
      throw Error(error.code(), fmt::format("the payload at index {}: {}", index, error.what()), error.hint());
    }
  }

  void compose(size_t index, ByteView signature) {
    const size_t start = composed_.size();
    wrapper_->write({payloads_.at(index), {.line = index + 1}, false, false, key_, signature}, composed_);
    composed_.truncate(composed_.size() - 1);  // the line's end
    if (std::cmp_not_equal(composed_.size() - start, offsets_[index + 1] - offsets_[index])) {
      throw RequestError("the offsets are not those of these tokens");
    }
  }

  Signer signer_;
  const KnownKey& key_;
  const std::unique_ptr<LineWrapper> wrapper_;
  PaddedTexts payloads_;
  const std::span<const int64_t> offsets_;
  const ByteSpan tokens_;
  std::vector<Ticket> tickets_;
  TextBuffer composed_;
};

class TokenChecker {
 public:
  // What the threads share. No run waits for an earlier one, so the pages are entered at the end.
  struct Shared {
    Session& session;
    const Envelope& row;
    const LineFormat& format;
    const Texts& tokens;
    const TokenResults& results;
    const Ledger& ledger;

    std::mutex mutex;
    std::map<size_t, Page> pages;  // by the index of the first token
  };

  explicit TokenChecker(Shared& shared)
      : shared_(shared),
        opener_(shared.format.opener()),
        tokens_(shared.tokens),
        verifier_(shared.session, shared.row) {}

  void operator()(const Run& run, const Devices::Device& device) {
    Payloads::Piece piece;
    piece.entries.reserve(run.size());
    verifier_.begin(device, run.size(), run.size());
    for (size_t i = run.first; i < run.end; ++i) {
      if (i + 1 < run.end) prefetch(shared_.tokens.at(i + 1));
      add(i, piece);
    }
    verifier_.verify([&](size_t item) -> const Opened& {
      open(run.first + item);
      return opened_;
    });

    Page page;
    verifier_.for_each_judgement([&](size_t item, const Judgement& judgement) {
      shared_.ledger.judged(page, {.line = run.first + item + 1}, judgement, 0);
      piece.entries[item].accepted = judgement.accepted();
      if (!shared_.results.valid.empty()) shared_.results.valid[run.first + item] = judgement.accepted();
    });

    const std::lock_guard lock(shared_.mutex);
    shared_.pages.emplace(run.first, std::move(page));
    shared_.results.payloads.add(run.first, std::move(piece));
  }

 private:
  void add(size_t index, Payloads::Piece& piece) {
    if (std::optional<Failure> failure = open(index)) {
      verifier_.add_failed(std::move(*failure));
    } else {
      verifier_.add(opened_);
      piece.bytes += as_text(opener_->payload());
    }
    piece.entries.push_back({piece.bytes.size(), false});
  }

  std::optional<Failure> open(size_t index) {
    try {
      opened_.clear();
      return opener_->open(tokens_.at(index), opened_);
    } catch (const Error& error) {
      return Failure::of(error);
    }
  }

  Shared& shared_;
  const std::unique_ptr<LineOpener> opener_;
  PaddedTexts tokens_;
  Verifier verifier_;
  Opened opened_;
};

}  // namespace

void measure_tokens(Session& session, const Mode& mode, const Texts& payloads, std::span<int64_t> offsets) {
  const std::unique_ptr<LineFormat> format = format_to_sign(session, mode);
  const KnownKey& key = session.keys().ring().choose({});
  const std::unique_ptr<LineWrapper> wrapper = format->wrapper();
  offsets[0] = 0;
  for (size_t i = 0; i < payloads.count; ++i) {
    const std::optional<size_t> size = wrapper->token_size(as_text(payloads.at(i)), key);
    if (!size) throw RequestError(fmt::format("the format {} is for files, and not for batches", mode.format));
    offsets[i + 1] = offsets[i] + static_cast<int64_t>(*size);
  }
}

void sign_tokens(Session& session, const Mode& mode, const Texts& payloads, std::span<const int64_t> offsets,
                 ByteSpan tokens) {
  const std::unique_ptr<LineFormat> format = format_to_sign(session, mode);
  if (offsets.front() != 0 || std::cmp_not_equal(offsets.back(), tokens.size()) || !std::ranges::is_sorted(offsets)) {
    throw RequestError("the offsets are not those of these tokens");
  }
  std::vector<std::string_view> first(std::min(payloads.count, lines_searched_for_a_key));
  for (size_t i = 0; i < first.size(); ++i) first[i] = as_text(payloads.at(i));
  refuse_private_key_in(first);
  drive_runs(session, shape_for_signing(session, payloads.count),
             [&] { return TokenSigner(session, *format, payloads, offsets, tokens); });
}

std::optional<ByteView> Payloads::at(size_t index) const {
  const auto after = pieces_.upper_bound(index);
  if (after == pieces_.begin()) return std::nullopt;
  const auto& [first, piece] = *std::prev(after);
  const size_t item = index - first;
  if (item >= piece.entries.size() || !piece.entries[item].accepted) return std::nullopt;
  const size_t start = item == 0 ? 0 : piece.entries[item - 1].end;
  return as_bytes(piece.bytes.view().substr(start, piece.entries[item].end - start));
}

Outcome verify_tokens(Session& session, const Trust& trust, const Mode& mode, const Texts& tokens,
                      const TokenResults& results) {
  const Environment& environment = session.environment();
  const Envelope& row = token_envelope(session, mode);
  session.use_policy(std::make_shared<const Policy>(environment, trust, row.classical_keys));
  session.policy().check_attainable(row.noun, row.most_signers, row.holds_values);
  const Keyring& keys = session.policy().trusted();
  if (keys.keys().empty() && !session.policy().revokes_any()) {
    throw RequestError("there is no public key", "give {--public-key}");
  }
  check_mode(mode, keys.algorithms(), row.classical_keys);
  const std::unique_ptr<LineFormat> format = row.lines({.catalogue = environment, .mode = mode});
  format->prepare_verifying(session.policy().given());

  Ledger ledger(results.verdicts);
  ledger.remark(format->unchecked());
  TokenChecker::Shared shared{session, row, *format, tokens, results, ledger};
  const Algorithms usual = keys.keys().empty() ? environment.algorithms : keys.algorithms();
  drive_runs(session, {.algorithm = *usual.front(), .count = tokens.count, .is_verified = true},
             [&] { return TokenChecker(shared); });
  for (auto& [first, page] : shared.pages) ledger.enter(page);
  ledger.close();
  return ledger.outcome();
}

}  // namespace pqsign
