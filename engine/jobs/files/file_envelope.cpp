#include "engine/jobs/files/file_envelope.h"

#include <fmt/core.h>

#include "engine/jobs/files/cms_envelope.h"
#include "engine/jobs/files/raw_envelope.h"
#include "engine/jobs/files/ssh_envelope.h"
#include "formats/envelopes/signature_file.h"

namespace pqsign {

std::unique_ptr<FileEnvelope> file_envelope(const Environment& environment, const Mode& mode, bool as_text) {
  switch (mode.format.kind) {
    case Format::Kind::Raw: return raw_envelope(environment, mode, as_text);
    case Format::Kind::Cms: return cms_envelope(environment, mode, as_text);
    case Format::Kind::Ssh: return ssh_envelope(environment, mode);
    case Format::Kind::Jws: break;
  }
  throw RequestError("a JWS token holds a line, and cannot sign a file",
                     "tokens are for {--format} jws {--lines} FILE");
}

Bytes read_stored(const File& file, size_t limit) {
  Bytes stored;
  std::array<uint8_t, size_t{64} << 10> buffer;
  for (bool more = true; more && stored.size() <= limit;) {
    const ByteSpan piece = ByteSpan(buffer).first(std::min(buffer.size(), limit + 1 - stored.size()));
    const size_t count = file.read_into(piece);
    append(stored, piece.first(count));
    more = count == piece.size();
  }
  return stored;
}

Failure in_another_format(Algorithms algorithms, ByteView stored, std::string_view wanted) {
  const Bytes content =
      decode_signature_file(algorithms, stored.first(std::min(stored.size(), largest_signature_file)));
  return {Status::Invalid, fmt::format("the signature is {}, not {}", describe_signature(algorithms, content), wanted),
          format_hint(algorithms, content)};
}

Objection signed_by_another(std::string_view key) {
  return {fmt::format("holds a signature by another key, {}", key),
          "{--force} replaces it, and {--signature-dir} writes elsewhere"};
}

}  // namespace pqsign
