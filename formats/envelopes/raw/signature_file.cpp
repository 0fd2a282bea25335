#include "formats/envelopes/raw/signature_file.h"

#include "formats/envelopes/recognition.h"
#include "formats/text/text.h"

namespace pqsign {

std::string encode_signature_file(ByteView signature, bool base64) {
  if (!base64) return std::string(as_text(signature));
  TextBuffer text;
  append_base64(text, signature);
  return std::string(text.view()) + '\n';
}

Bytes decode_signature_file(Algorithms algorithms, ByteView file) {
  // Text is tried first: wrapped base64 of one set may be as long as a raw signature of another.
  const std::string_view text = as_text(file);
  const bool could_be_text = text.size() > 16 && is_utf8(text) && text.find("-----BEGIN ") == npos;
  if (SecretBytes decoded; could_be_text && from_loose_base64(text, decoded)) return {decoded.begin(), decoded.end()};

  for (const std::string_view ending : {"", "\n", "\r\n"}) {
    if (!as_text(file).ends_with(ending)) continue;
    const ByteView bare = file.first(file.size() - ending.size());
    if (algorithm_of_signature(algorithms, bare) != nullptr) return {bare.begin(), bare.end()};
  }
  return {file.begin(), file.end()};
}

}  // namespace pqsign
