#include "cli/drivers.h"
#include "cli/jobs.h"

namespace pqsign {
namespace {

class RecordSigner {
 public:
  RecordSigner(Job& job, const Keyring& keys, const Mode& mode)
      : job_(job),
        keys_(keys),
        mode_(mode),
        keeps_fields_(job.options().jsonl && !job.options().signatures),
        reader_(job.options(), mode),
        batcher_(job.devices().absorber()) {}

  void operator()(const Lines& chunk, const Devices::Device& device, Results& results) {
    Job::Timer timer(job_, Stage::Read);
    batcher_.clear();
    read_items(chunk, reader_, items_, [&](Item& item, std::string_view text) { add(item, text, results); });
    timer.next(Stage::Compute);
    job_.sign(batcher_, device, mode_.sign_options());
    timer.next(Stage::Write);
    for (const Item& item : items_) write(item, results);
  }

 private:
  struct Item {
    Label label;
    std::string_view text;
    std::optional<Failure> failure;
    const KnownKey* key = nullptr;
    Ticket ticket{};
    bool has_alg = false;
    bool has_key_id = false;
  };

  void add(Item& item, std::string_view text, Results& results) {
    item.text = text;
    const Record& record = reader_.parse(text);
    if (record.signature)
      throw RequestError("the record already has a 'signature'", "--lines signs whole records as they are");
    item.key = &keys_.signer(record);
    item.has_alg = record.alg.has_value();
    item.has_key_id = record.key_id.has_value();
    item.ticket = batcher_.add(item.key->key, reader_.message(record));
    results.bytes += record.message.value_or(ByteView()).size();
  }

  void write(const Item& item, Results& results) const {
    if (item.failure) return job_.failed(results, item.label, *item.failure);
    job_.passed(results, item.label, item.key->id);
    const ByteView signature = batcher_.signature(item.ticket);
    if (!keeps_fields_) return write_signature({results.signatures, item.label}, *item.key, signature);
    RecordWriter writer(results.signatures, item.text);
    if (!item.has_alg) writer.word("alg", item.key->algorithm().name);
    if (!item.has_key_id) writer.word("key_id", item.key->id);
    writer.base64("signature", signature).end();
  }

  Job& job_;
  const Keyring& keys_;
  const Mode& mode_;
  const bool keeps_fields_;
  RecordReader reader_;
  Batcher batcher_;
  std::vector<Item> items_;
};

}  // namespace

void sign_records(Job& job, const Keyring& keys, const Mode& mode) {
  const JobOptions& options = job.options();
  LineReader reader = open_stream(options, LineReader::Reading::Serial);
  job.allow_empty();
  job.write_records_to(options.signatures.value_or(options.output.value_or("-")));
  drive(job, reader, [&] { return RecordSigner(job, keys, mode); });
}

}  // namespace pqsign
