#include "engine/jobs/streams/record_envelope.h"

#include <fmt/core.h>

#include "engine/core/memory/prefetch.h"
#include "engine/core/memory/uncached_copy.h"
#include "engine/jobs/run/mode.h"
#include "engine/jobs/streams/record_reader.h"
#include "formats/keys/keys.h"

namespace pqsign {
namespace {

uint64_t message_size(const Record& record) { return record.message.value_or(ByteView()).size(); }

class RecordWrapper final : public LineWrapper {
 public:
  RecordWrapper(Job& job, const SignStream& request, const Keyring& keys)
      : job_(job),
        keys_(keys),
        writes_back_(writes_records_back(request)),
        reader_(request.stream.content, request.mode, RecordParser::Use::Message) {}

  void add(const Lines& lines, Signer& signer) override {
    items_.clear();
    for (const Lines::Line& line : lines) {
      Item& item = items_.emplace_back();
      try {
        add(item, reader_.read(lines, line), signer);
        item.text = lines[line];
      } catch (const Error& error) {
        item.failure = Failure::of(error);
      }
      item.label = reader_.label(line);
    }
  }

  void write(const Signer& signer, Page& page) override {
    for (Item& item : items_) {
      try {
        if (!item.failure) item.signature = signer.signature(item.ticket);
      } catch (const Error& error) {
        item.failure = Failure::of(error);
      }
    }
    // The records of a large page are composed a few at a time in the cache, and then moved to it.
    TextBuffer& out = items_.size() > most_records_in_cache ? composed_ : page.records;
    for (size_t i = 0; i < items_.size(); ++i) {
      const Item& item = items_[i];
      if (i + 1 < items_.size()) prefetch(items_[i + 1].signature);
      if (item.failure || composed_.size() >= composed_at_once) move_composed_to(page);
      if (item.failure) {
        job_.failed(page, item.label, *item.failure);
      } else {
        job_.ledger().passed(page, item.label, item.key->id, item.bytes);
        write(item, out);
      }
    }
    move_composed_to(page);
    finish_uncached_copies();
  }

 private:
  static constexpr size_t most_records_in_cache = 512;
  static constexpr size_t composed_at_once = 16384;

  struct Item {
    Label label;
    std::string_view text;
    std::optional<Failure> failure;
    const KnownKey* key = nullptr;
    Ticket ticket{};
    ByteView signature;
    uint64_t bytes = 0;
    bool has_alg = false;
    bool has_key_id = false;
  };

  void add(Item& item, const Record& record, Signer& signer) const {
    if (record.signature)
      throw InputError("the record already has a 'signature'",
                       "{--lines} signs whole records as they are, of any shape");
    item.key = &keys_.choose(record.key_id, record.alg);
    item.has_alg = record.alg.has_value();
    item.has_key_id = record.key_id.has_value();
    item.bytes = message_size(record);
    item.ticket = signer.add(*item.key, reader_.message(record));
  }

  void move_composed_to(Page& page) {
    copy_uncached(as_bytes(composed_.view()), page.records.extend(composed_.size()));
    composed_.truncate(0);
  }

  void write(const Item& item, TextBuffer& out) const {
    if (!writes_back_) return write_list_entry(begin_record(out, item.label), *item.key, item.signature);
    JsonWriter writer(out);
    writer.continue_object(item.text);
    if (!item.has_alg) writer.name("alg").word(item.key->algorithm().name);
    if (!item.has_key_id) writer.name("key_id").word(item.key->id);
    writer.name("signature").base64(item.signature).end_object().end_line();
  }

  Job& job_;
  const Keyring& keys_;
  const bool writes_back_;
  RecordReader reader_;
  std::vector<Item> items_;
  TextBuffer composed_;
};

class RecordOpener final : public LineOpener {
 public:
  explicit RecordOpener(RecordVerification& shared)
      : shared_(shared),
        reader_(shared.request.stream.content, shared.request.mode,
                shared.request.keys_from_records ? RecordParser::Use::MessageAndKey : RecordParser::Use::Message) {
    if (shared.list != nullptr) finder_.emplace(*shared.list);
  }

  void begin(const Lines& lines) override {
    own_key_ids_.clear();
    if (!finder_) return;
    for (const uint64_t line : lines.left_to_others()) finder_->set_aside({.line = line});
  }

  void add(const Lines& lines, const Lines::Line& line, Verdicts& verdicts) override {
    std::optional<Failure> failure;
    const Record* record = nullptr;
    try {
      record = &reader_.read(lines, line);
    } catch (const Error& error) {
      failure = Failure::of(error);
    }
    Verdicts::Verdict& verdict = verdicts.add_item(reader_.label(line));
    try {
      const Record* entry = finder_ ? finder_->find({.line = line.number}) : record;  // a bad record's is matched too
      if (record != nullptr) {
        verdict.bytes = message_size(*record);
        failure = add_tries(*record, entry, verdicts);
      }
    } catch (const Error& error) {
      if (!failure) failure = Failure::of(error);
    }
    verdict.failure = std::move(failure);
  }

 private:
  // `entry` is what holds the signature, which may be the record itself.
  std::optional<Failure> add_tries(const Record& record, const Record* entry, Verdicts& verdicts) {
    if (entry != nullptr && !entry->signature && !entry->error.empty()) throw never_signed(*entry);
    const Message message = reader_.message(record);
    if (entry == nullptr || !entry->signature) return Failure{Status::Missing, "the signature is missing"};
    const Claim claim{*entry->signature, entry->key_id, entry->alg};
    if (shared_.request.keys_from_records) return try_own_key(record, claim, message, verdicts);
    if (auto failure = shared_.policy.candidates(claim, candidates_)) return failure;
    verdicts.add_tries(candidates_, message, claim.signature);
    return std::nullopt;
  }

  std::optional<Failure> try_own_key(const Record& record, const Claim& claim, const Message& message,
                                     Verdicts& verdicts) {
    if (!record.public_key) throw InputError("the record has no 'public_key_base64'");
    const PublicKeyView key = decode_public_key(shared_.job.environment().algorithms, *record.public_key);
    admit(*key.algorithm);
    if (auto failure = shared_.policy.misfit(claim, *key.algorithm)) return failure;
    std::string_view id;
    if (claim.key_id || shared_.job.ledger().names_keys() || shared_.policy.revokes_any())
      id = own_key_ids_.emplace_back(key_id(key));
    if (claim.key_id && claim.key_id != id)
      return Failure{Status::Invalid, "the key_id is not that of the record's key"};
    own_key_.algorithm = key.algorithm;
    own_key_.public_key.assign(key.key.begin(), key.key.end());
    verdicts.add_try(own_key_, id, message, claim.signature);
    return std::nullopt;
  }

  void admit(const Algorithm& algorithm) {
    if (admitted_.contains(&algorithm)) return;
    if (!algorithm.signs())
      throw InputError(fmt::format("the record's key is {}, which does not sign", algorithm.name));
    check_mode(shared_.request.mode, std::array{&algorithm});
    admitted_.insert(&algorithm);
    const std::lock_guard lock(shared_.mutex);
    shared_.algorithms_brought.insert(&algorithm);
  }

  RecordVerification& shared_;
  RecordReader reader_;
  std::optional<SignatureList::Finder> finder_;
  KeyList candidates_;
  Key own_key_;
  std::deque<std::string> own_key_ids_;
  std::set<const Algorithm*> admitted_;
};

}  // namespace

bool writes_records_back(const SignStream& request) {
  return request.stream.content == StreamSelection::Content::Records && !request.signatures_alone;
}

std::unique_ptr<LineWrapper> record_wrapper(Job& job, const SignStream& request, const Keyring& keys) {
  return std::make_unique<RecordWrapper>(job, request, keys);
}

std::unique_ptr<LineOpener> record_opener(RecordVerification& shared) { return std::make_unique<RecordOpener>(shared); }

}  // namespace pqsign
