// Batches of tokens: the lines of a format that holds each payload with its signature. They throw Error.
#pragma once

#include <map>

#include "engine/jobs/batches/batches.h"
#include "engine/jobs/run/outcome.h"
#include "engine/jobs/run/verdict.h"

namespace pqsign {

// Tokens lie one after another, and token i from offsets[i] up to offsets[i + 1]. Both use the session's only key: the
// first finds the offsets, and the second fills `tokens`, or fails as a whole.
void measure_tokens(Session& session, const Mode& mode, const Texts& payloads, std::span<int64_t> offsets);
void sign_tokens(Session& session, const Mode& mode, const Texts& payloads, std::span<const int64_t> offsets,
                 ByteSpan tokens);

// Those of the tokens that were accepted, or the certificates that were issued.
class Payloads {
 public:
  // Of one run of tokens.
  struct Piece {
    struct Entry {
      size_t end;  // in `bytes`
      bool accepted;
    };

    TextBuffer bytes;
    std::vector<Entry> entries;
  };

  void add(size_t first, Piece piece) { pieces_.emplace(first, std::move(piece)); }
  std::optional<ByteView> at(size_t index) const;

 private:
  std::map<size_t, Piece> pieces_;  // by the index of the first token
};

struct TokenResults {
  std::span<bool> valid;    // as for verify_messages()
  VerdictReader& verdicts;  // token i is said to be line i + 1
  Payloads& payloads;
};

// Gives the session the policy of `trust`.
Outcome verify_tokens(Session& session, const Trust& trust, const Mode& mode, const Texts& tokens,
                      const TokenResults& results);

}  // namespace pqsign
