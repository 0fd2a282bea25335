#include "formats/envelopes/envelope.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "formats/envelopes/key_format.h"

namespace pqsign {
namespace {

struct SubjectWords {
  Subject subject;
  std::string_view noun;
  std::string_view way_to_ask;
};

constexpr std::array<SubjectWords, 6> subject_words = {{{Subject::Files, "files one by one", "files"},
                                                        {Subject::Lines, "lines", "{--lines} FILE"},
                                                        {Subject::Records, "records", "{--jsonl} FILE"},
                                                        {Subject::Bundle, "a bundle", "{--bundle} FILE"},
                                                        {Subject::Seal, "a seal", "{--seal} FILE"},
                                                        {Subject::ClearText, "a clear signature", "{--clear} FILE"}}};

}  // namespace

const Envelope* find_envelope(Envelopes envelopes, std::string_view format, Subject subject) {
  const auto found = std::ranges::find_if(
      envelopes, [&](const Envelope* envelope) { return envelope->format == format && envelope->serves(subject); });
  return found == envelopes.end() ? nullptr : *found;
}

KeysTaken Envelope::keys_taken() const { return {classical_keys, own_keys != nullptr ? own_keys->family : ""}; }

bool Envelope::serves(Subject subject) const {
  switch (subject) {
    case Subject::Files: return files != nullptr;
    case Subject::Lines: return lines != nullptr;
    case Subject::Records: return records != nullptr;
    case Subject::Bundle: return bundles != nullptr;
    case Subject::Seal: return seals;
    case Subject::ClearText: return clear_texts != nullptr;
  }
  return false;
}

const Envelope& envelope_for(Envelopes envelopes, std::string_view format, Subject subject) {
  if (const Envelope* envelope = find_envelope(envelopes, format, subject)) return *envelope;

  std::vector<std::string_view> served;
  for (const SubjectWords& other : subject_words) {
    if (find_envelope(envelopes, format, other.subject) != nullptr) served.push_back(other.way_to_ask);
  }
  if (served.empty()) throw RequestError(fmt::format("there is no format called '{}'", format));
  throw RequestError(fmt::format("the format {} cannot be had for {}", format,
                                 std::ranges::find(subject_words, subject, &SubjectWords::subject)->noun),
                     fmt::format("{{--format}} {} is for {}", format, fmt::join(served, " or ")));
}

std::vector<std::string> format_names(Envelopes envelopes) {
  std::vector<std::string> names;
  for (const Envelope* envelope : envelopes) {
    if (std::ranges::count(names, envelope->format) == 0) names.emplace_back(envelope->format);
  }
  return names;
}

void check_own_context(const Envelope& envelope, std::optional<ByteView> context) {
  if (envelope.takes_mode || !context || context->empty()) return;
  throw InputError(fmt::format("it has a context, which {} cannot have", envelope.noun));
}

}  // namespace pqsign
