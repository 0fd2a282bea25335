#include <fmt/format.h>

#include <set>

#include "cli/drivers.h"
#include "cli/signature_list.h"
#include "cli/verdicts.h"
#include "engine/schemes/table.h"
#include "formats/keys/keys.h"

namespace pqsign {
namespace {

// The algorithms of the keys that records brought, for the report.
struct SeenAlgorithms {
  std::mutex mutex;
  std::set<std::string_view> names;
};

class RecordVerifier {
 public:
  RecordVerifier(Job& job, const Keyring& keys, const Mode& mode, SignatureList* list, SeenAlgorithms& seen)
      : job_(job), keys_(keys), mode_(mode), seen_(seen), reader_(job.options(), mode), verdicts_(job) {
    if (list != nullptr) finder_.emplace(*list);
  }

  void operator()(const Lines& chunk, const Devices::Device& device, Results& results) {
    own_key_ids_.clear();
    for (auto line = chunk.begin(); line != chunk.end(); verdicts_.settle(device, results)) {
      const Job::Timer timer(job_, Stage::Read);
      for (; line != chunk.end() && verdicts_.tries() < 2 * device.batch_size; ++line) add(chunk, *line, results);
    }
  }

 private:
  void add(const Lines& chunk, const Lines::Line& line, Results& results) {
    std::optional<Failure> failure;
    const Record* record = nullptr;
    const Record* entry = nullptr;
    try {
      record = &reader_.parse(chunk[line]);
    } catch (const Error& error) {
      failure = Failure::of(error);
    }
    verdicts_.add_item({.line = line.number, .id = line.too_long ? "" : reader_.id()});
    try {
      entry = finder_ ? finder_->find({.line = line.number}) : record;  // a bad record's entry is matched too
      if (record != nullptr) failure = try_keys(*record, entry, results);
    } catch (const Error& error) {
      if (!failure) failure = Failure::of(error);
    }
    if (failure) verdicts_.fail(*failure);
  }

  std::optional<Failure> try_keys(const Record& record, const Record* entry, Results& results) {
    if (entry != nullptr && !entry->signature && !entry->error.empty()) throw signing_failed(*entry);
    const Message message = reader_.message(record);
    if (entry == nullptr || !entry->signature) return Failure{Status::Missing, "the signature is missing"};
    results.bytes += record.message.value_or(ByteView()).size();
    const Claim claim{*entry->signature, entry->key_id, entry->alg};
    if (job_.options().keys_from_records) return try_own_key(record, claim, message);
    if (auto failure = keys_.candidates(claim, candidates_)) return failure;
    verdicts_.add_try(candidates_[0]->key, candidates_[0]->id, message, claim.signature);
    for (const KnownKey* key : std::span(candidates_).subspan(1)) verdicts_.try_again(key->key, key->id);
    return std::nullopt;
  }

  std::optional<Failure> try_own_key(const Record& record, const Claim& claim, const Message& message) {
    if (!record.public_key) throw RequestError("the record has no 'public_key_base64'");
    const PublicKeyView view = decode_public_key(builtin_algorithms(), *record.public_key);
    if (!view.algorithm->post_quantum) throw RequestError("an Ed25519 key is accepted with --bundle only");
    if (!view.algorithm->signs())
      throw RequestError(fmt::format("the record's key is {}, which does not sign", view.algorithm->name));
    mode_.check(*view.algorithm);
    if (auto failure = misfit(claim, *view.algorithm)) return failure;
    std::string_view id;
    if (claim.key_id || job_.options().json) id = own_key_ids_.emplace_back(key_id(view));
    if (claim.key_id && claim.key_id != id)
      return Failure{Status::Invalid, "the key_id is not that of the record's key"};

    if (own_algorithms_.insert(view.algorithm).second) {
      const std::lock_guard lock(seen_.mutex);
      seen_.names.insert(view.algorithm->name);
    }
    own_key_.algorithm = view.algorithm;
    own_key_.public_key.assign(view.key.begin(), view.key.end());
    verdicts_.add_try(own_key_, id, message, claim.signature);
    return std::nullopt;
  }

  Job& job_;
  const Keyring& keys_;
  const Mode& mode_;
  SeenAlgorithms& seen_;
  RecordReader reader_;
  Verdicts verdicts_;
  std::optional<SignatureList::Finder> finder_;
  std::vector<const KnownKey*> candidates_;
  Key own_key_;
  std::deque<std::string> own_key_ids_;
  std::set<const Algorithm*> own_algorithms_;
};

}  // namespace

void verify_records(Job& job, const Keyring& keys, const Mode& mode) {
  const JobOptions& options = job.options();
  if (*options.stream() != "-" && !status_of(*options.stream()) && errno == ENOENT) {
    return job.fail_now({*options.stream()}, {Status::Missing, "the file is missing"});
  }
  LineReader reader = open_stream(options, LineReader::Reading::Parallel);
  if (options.jsonl) reader.allow_for_signatures();
  const Root root(options);
  std::optional<SignatureList> list;
  if (options.signatures && !list.emplace(job, root).found()) return;
  if (options.keys_from_records)
    job.add_to_summary("; the records brought their own keys, so no signer was authenticated");

  SeenAlgorithms seen;
  drive(job, reader, [&] { return RecordVerifier(job, keys, mode, list ? &*list : nullptr, seen); });
  if (list) list->report_unmatched(options.shard ? reader.lines_read() : 0);
  if (reader.items_read() > 0) job.allow_empty();
  if (options.keys_from_records) job.set_algorithm(fmt::format("{}", fmt::join(seen.names, ",")));
}

}  // namespace pqsign
