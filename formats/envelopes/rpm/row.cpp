#include "formats/envelopes/rpm/row.h"

#include "formats/envelopes/openpgp/document.h"
#include "formats/envelopes/openpgp/key_files.h"
#include "formats/envelopes/rpm/scan.h"

namespace pqsign::rpm {
namespace {

using openpgp::parse_signatures;
using openpgp::Type;

constexpr size_t largest_front = largest_signature_data + (size_t{4} << 10);

Bytes all_packets(const Front& front) {
  Bytes all;
  for (const Bytes& packet : front.signatures()) append(all, packet);
  return all;
}

bool is_by(const Keyring& keys, const Bytes& packet) {
  return openpgp::first_by_another(parse_signatures(packet), keys) == nullptr;
}

class Wrapper final : public FileWrapper {
 public:
  void ask(Content& content, const Signing& signing) override {
    keys_ = signing.keys;
    signing_.begin(keys_, Type::Binary);
    scan_.begin();
    content.taps.push_back(&scan_);
  }

  std::optional<Failure> objection() override { return scan_.finish(); }
  Message message(const Content& /*content*/, size_t key) override { return signing_.message(key); }

  // A signature in an older tag is copied into the newer one, where alone rpm 6 would then look.
  Bytes wrap(std::span<const ByteView> signatures) override {
    const Bytes older = std::exchange(front_, {});
    const Front front(older);
    std::vector<Bytes> packets = front.signatures();
    std::erase_if(packets, [this](const Bytes& packet) { return is_renewed(packet); });
    for (size_t key = 0; key < signatures.size(); ++key) packets.push_back(signing_.packet(key, signatures[key]));

    size_t count = 0;
    for (const Bytes& packet : packets) count += parse_signatures(packet).size();
    if (count > row.most_signers)
      throw InputError(fmt::format("it would be past the limit of {} signatures", row.most_signers));
    return front.with_signatures(packets);
  }

  uint64_t replaced_size() const override { return front_size_; }
  bool would_mend() const override { return Front(front_).has_signature_in_older_tag_alone(); }

 private:
  bool is_renewed(const Bytes& packet) const {
    return std::ranges::all_of(parse_signatures(packet), [this](const openpgp::Signature& each) {
      return std::ranges::count(keys_, each.issuer, &KnownKey::id) > 0;
    });
  }

  void keep(ByteView front) {
    front_ = joined(front, {});
    front_size_ = front.size();
  }

  std::span<const KnownKey* const> keys_;
  openpgp::DocumentSigning signing_;
  Scan scan_{[this](ByteView front) { keep(front); }, signing_};
  Bytes front_;
  size_t front_size_ = 0;
};

class Opener final : public FileOpener, Tap {
 public:
  std::optional<Failure> open(Bytes /*stored*/, Content& content, Opened& /*opened*/) override {
    is_signed_ = false;
    scan_.begin();
    content.taps.push_back(&scan_);
    return std::nullopt;
  }

  void complete(const Content& /*content*/, Opened& opened) override {
    opened.doubt = scan_.finish();
    if (!opened.doubt && !is_signed_) opened.doubt = {Status::Missing, "the signature is missing from the package"};
    if (opened.doubt) return;
    checking_.add_claims(opened);
    checking_.complete(opened);
  }

 private:
  void begin_checking(ByteView front) {
    Bytes packets = all_packets(Front(front));
    if (packets.empty()) return;
    checking_.begin(std::move(packets), std::array{Type::Binary});
    is_signed_ = true;
  }

  void take(ByteView header) override {
    if (is_signed_) checking_.take(header);
  }

  openpgp::DocumentChecking checking_;
  Scan scan_{[this](ByteView front) { begin_checking(front); }, *this};
  bool is_signed_ = false;
};

ReasonToKeep keep_package(std::string reason) {
  return {std::move(reason), "{--in-place} adds a signature to that package, and {--force} replaces it"};
}

class Format final : public FileFormat {
 public:
  explicit Format(const FormatSettings& /*settings*/) {}

  std::unique_ptr<FileWrapper> wrapper() const override { return std::make_unique<Wrapper>(); }
  std::unique_ptr<FileOpener> opener() const override { return std::make_unique<Opener>(); }
  bool is_text() const override { return false; }

  std::optional<ReasonToKeep> reason_to_keep(ByteView older, Name /*name*/, const Keyring& keys) const override {
    if (!begins_as_package(older)) return ReasonToKeep{"is not an RPM package"};
    try {
      const auto is_own = [&](const Bytes& packet) { return is_by(keys, packet); };
      if (std::ranges::any_of(Front(older).signatures(), is_own)) return std::nullopt;
      return keep_package("is a package that this key has not signed");
    } catch (const Error& error) {
      return ReasonToKeep{keep_unreadable(error).reason};
    }
  }

  std::optional<ReasonToKeep> loss_in_replacing(ByteView older, ByteView newer, Name name,
                                                const Keyring& keys) const override {
    const Front before(older), after(newer);
    if (before.package_name() != after.package_name()) return ReasonToKeep{"is another package"};
    if (name == Name::Chosen && before.header_digests() != after.header_digests())
      return ReasonToKeep{"is another build of this package"};
    const std::vector<Bytes> kept = after.signatures();
    for (const Bytes& packet : before.signatures()) {
      if (is_by(keys, packet) || std::ranges::count(kept, packet) > 0) continue;
      return keep_package(signed_by_another(issuer_in_words(parse_signatures(packet).front())).reason);
    }
    if (before.has_more_than(after))
      return keep_package("has more in its signature header than the package that is being signed");
    return std::nullopt;
  }
};

void describe(const Catalogue& /*catalogue*/, Specimen& file, TextBuffer& out) {
  Bytes packets;
  openpgp::DocumentSigning no_signer;
  Scan scan([&](ByteView front) { packets = all_packets(Front(front)); }, no_signer);
  scan.begin();
  file.for_each_piece([&](std::string_view piece) { scan.take(as_bytes(piece)); });
  if (const std::optional<Failure> failure = scan.finish()) throw InputError(failure->reason, failure->hint);

  JsonWriter json(out);
  json.begin_object().name("type").word("rpm package");
  describe_signatures(json, packets.empty() ? std::vector<openpgp::Signature>() : parse_signatures(packets));
  json.end_object().end_line();
}

}  // namespace

constexpr Envelope row = {
    .format = "rpm",
    .noun = "an RPM package",
    .how_to_read = "{--format} rpm reads the signatures within a package",
    .files = make_format<FileFormat, Format>,
    .largest = largest_front,
    .within = ".rpm",
    .most_signers = openpgp::most_signatures,
    .own_keys = &openpgp::key_format,
    .is_salted = true,
    .recognises = [](const Catalogue& /*catalogue*/, ByteView start) { return begins_as_package(start); },
    .describe = describe,
};

}  // namespace pqsign::rpm
