#include "formats/envelopes/rpm/scan.h"

#include "formats/text/text.h"

namespace pqsign::rpm {
namespace {

// rpm's own limits.
constexpr size_t most_header_entries = 0xffff;
constexpr size_t largest_header_data = size_t{256} << 20;

// Of the payload as it is stored, the strongest first.
constexpr std::array<std::pair<uint32_t, std::string_view>, 3> payload_digests = {
    {{5121, "sha512"}, {5092, "sha256"}, {5123, "sha3_256"}}};

}  // namespace

bool Scan::Check::matches() {
  const Digest found = hasher.finish();
  Digest listed{found.algorithm};
  return from_hex(expected, ByteSpan(listed.bytes).first(found.algorithm->size)) && listed == found;
}

void Scan::begin() {
  held_.clear();
  failure_.reset();
  header_checks_.clear();
  payload_.expected.clear();
  data_seen_ = 0;
  enter(Stage::Lead, lead_size + intro_size);
}

void Scan::enter(Stage stage, size_t size) {
  stage_ = stage;
  left_ = size;
}

void Scan::take(ByteView piece) {
  try {
    while (!failure_ && !piece.empty()) {
      if (stage_ == Stage::Payload) return payload_.hasher.update(piece);
      const ByteView part = piece.first(std::min(left_, piece.size()));
      piece = piece.subspan(part.size());
      left_ -= part.size();
      take_within_stage(part);
      if (left_ == 0) end_stage();
    }
  } catch (const Error& error) {
    failure_ = {Status::Invalid, error.what(), error.hint()};
  }
}

void Scan::take_within_stage(ByteView part) {
  if (stage_ >= Stage::Intro) {
    header_.take(part);
    for (Check& check : header_checks_) check.hasher.update(part);
  }
  if (stage_ != Stage::Data) return append(held_, part);

  const size_t from = std::max(digest_at_, data_seen_);
  const size_t to = std::min(digest_at_ + digest_size_, data_seen_ + part.size());
  if (from < to) payload_.expected += as_text(part.subspan(from - data_seen_, to - from));
  data_seen_ += part.size();
}

void Scan::end_stage() {
  switch (stage_) {
    case Stage::Lead: return enter(Stage::Front, Front::size_of(held_) - held_.size());
    case Stage::Front: read_front(); return enter(Stage::Intro, intro_size);
    case Stage::Intro: {
      const Intro intro(held_);
      if (intro.entries > most_header_entries || intro.data_size > largest_header_data) damaged(a_package);
      return enter(Stage::Index, intro.entries * entry_size);
    }
    case Stage::Index: choose_payload_digest(); return enter(Stage::Data, Intro(held_).data_size);
    case Stage::Data:
      if (!payload_.expected.ends_with('\0')) damaged(a_package);
      payload_.expected.pop_back();
      held_ = Bytes();
      return enter(Stage::Payload, 0);
    case Stage::Payload: return;
  }
}

void Scan::read_front() {
  for (const auto& [name, digits] : Front(held_).header_digests()) {
    header_checks_.push_back({Hasher(), std::string(digits)});
    header_checks_.back().hasher.start(*find_digest(name));
  }
  on_front_(held_);
  held_ = Bytes();
}

void Scan::choose_payload_digest() {
  const ByteView index = ByteView(held_).subspan(intro_size);
  for (const auto& [tag, name] : payload_digests) {
    for (size_t i = 0; i < index.size() / entry_size; ++i) {
      const IndexEntry entry(element(index, i, entry_size));
      if (entry.tag != tag) continue;
      const DigestAlgorithm& algorithm = *find_digest(name);
      digest_at_ = entry.offset;
      digest_size_ = 2 * algorithm.size + 1;
      return payload_.hasher.start(algorithm);
    }
  }
  throw InputError("its header has no digest of its payload, so no signature on that would cover its files",
                   "build it again, with rpm 4.14 or later");
}

std::optional<Failure> Scan::finish() {
  if (failure_) return failure_;
  if (stage_ == Stage::Lead && !begins_as_package(held_)) return Failure{Status::Invalid, "it is not an RPM package"};
  const char* hint = "it has been changed or cut short; get it again";
  if (stage_ != Stage::Payload) return Failure{Status::Invalid, "the package ends before its payload", hint};
  for (Check& check : header_checks_) {
    if (!check.matches()) return Failure{Status::Invalid, "the package's header does not match its digest", hint};
  }
  if (!payload_.matches())
    return Failure{Status::Invalid, "the package's payload does not match the digest in its header", hint};
  return std::nullopt;
}

}  // namespace pqsign::rpm
