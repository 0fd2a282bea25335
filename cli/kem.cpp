// The commands kem encaps and kem decaps.
#include <fmt/core.h>

#include "cli/drivers.h"
#include "cli/job.h"
#include "cli/keyring.h"
#include "engine/device/kem_batcher.h"
#include "formats/text/text.h"

namespace pqsign {
namespace {

// Hands out the numbers of encapsulations, which count through each key's in turn.
class NumberSource {
 public:
  struct Part {
    uint64_t first = 0;
    uint64_t end = 0;
  };

  explicit NumberSource(uint64_t total) : total_(total) {}

  bool read(Part& part, size_t limit, const std::stop_token& /*stop*/) {
    part = {done_, std::min(total_, done_ + limit)};
    done_ = part.end;
    return part.first < part.end;
  }

  void load(Part& /*part*/) {}

  std::optional<double> fraction_read() const { return static_cast<double>(done_) / static_cast<double>(total_); }
  std::optional<double> items_left() const { return total_ - done_; }

 private:
  uint64_t total_;
  uint64_t done_ = 0;
};

class Encapsulator {
 public:
  Encapsulator(Job& job, std::span<const KnownKey* const> keys) : job_(job), keys_(keys) {}

  void operator()(NumberSource::Part part, const Devices::Device& device, Results& results) {
    Job::Timer timer(job_, Stage::Read);
    batcher_.clear();
    tickets_.clear();
    for (uint64_t number = part.first; number < part.end; ++number)
      tickets_.push_back(batcher_.add(key_of(number).key));
    timer.next(Stage::Compute);
    job_.devices().run(device, batcher_.algorithms(), batcher_.size(),
                       [&](Backend& backend) { batcher_.encapsulate(backend); });
    timer.next(Stage::Write);
    for (const Ticket ticket : tickets_) {
      const KnownKey& key = key_of(part.first++);
      job_.passed(results, {}, key.id);
      results.bytes += key.algorithm().ciphertext_size;
      RecordWriter(results.signatures, Label())
          .word("key_id", key.id)
          .base64("ciphertext", batcher_.ciphertext(ticket))
          .secret("secret", batcher_.secret(ticket))
          .end();
    }
  }

 private:
  const KnownKey& key_of(uint64_t number) const { return *keys_[number / job_.options().count]; }

  Job& job_;
  std::span<const KnownKey* const> keys_;
  KemBatcher batcher_;
  std::vector<Ticket> tickets_;
};

class Decapsulator {
 public:
  Decapsulator(Job& job, const Keyring& keys) : job_(job), keys_(keys) {}

  void operator()(const Lines& chunk, const Devices::Device& device, Results& results) {
    Job::Timer timer(job_, Stage::Read);
    batcher_.clear();
    read_items(chunk, parser_, items_, [&](Item& item, std::string_view text) { add(item, text, results); });
    timer.next(Stage::Compute);
    job_.devices().run(device, batcher_.algorithms(), batcher_.size(),
                       [&](Backend& backend) { batcher_.decapsulate(backend); });
    timer.next(Stage::Write);
    for (const Item& item : items_) write(item, results);
  }

 private:
  struct Item {
    Label label;
    std::optional<Failure> failure;
    Ticket ticket{};
  };

  void add(Item& item, std::string_view text, Results& results) {
    const Record& record = parser_.parse(text);
    if (!record.ciphertext)
      throw RequestError("the record has no 'ciphertext'", "'pqsign kem encaps' prints such records");
    const KnownKey& key = keys_.signer(record);
    const Algorithm& algorithm = key.algorithm();
    if (record.ciphertext->size() != algorithm.ciphertext_size) {
      throw RequestError(fmt::format("the ciphertext has {}, but the key is {}, whose ciphertexts have {}",
                                     counted(record.ciphertext->size(), "byte"), algorithm.name,
                                     algorithm.ciphertext_size));
    }
    item.ticket = batcher_.add(key.key, *record.ciphertext);
    results.bytes += algorithm.ciphertext_size;
  }

  void write(const Item& item, Results& results) const {
    if (item.failure) return job_.failed(results, item.label, *item.failure);
    job_.passed(results, item.label, {});
    RecordWriter(results.signatures, Label{.id = item.label.id}).secret("secret", batcher_.secret(item.ticket)).end();
  }

  Job& job_;
  const Keyring& keys_;
  RecordParser parser_{RecordParser::Use::Ciphertext};
  KemBatcher batcher_;
  std::vector<Item> items_;
};

ExitStatus run_kem_job(Job::Kind kind, const JobOptions& options, const std::function<void(Job&)>& body) {
  forbid_core_dumps();
  if (options.output.value_or("-") == "-" && options.report == "-") {
    throw RequestError("two outputs cannot share standard output", "send the secrets or the report to a file");
  }
  return Job::run(kind, options, body);
}

}  // namespace

ExitStatus encapsulate(const JobOptions& options) {
  return run_kem_job(Job::Kind::Encaps, options, [&](Job& job) {
    const Keyring ring = Keyring::of_public_keys(options.keys.sources, KeyUse::Kem);
    job.set_algorithm(ring.algorithm_names());
    job.write_records_to(options.output.value_or("-"), Output::Readers::Owner);
    std::vector<const KnownKey*> keys;
    for (const KnownKey& key : ring.keys()) {
      try {
        concerning("key " + key.id, [&] { check_public_key(key.algorithm(), key.key.public_key); });
        keys.push_back(&key);
      } catch (const Error& error) {
        job.fail_now({}, Failure::of(error));
      }
    }
    NumberSource source(keys.size() * options.count);
    drive(job, source, [&] { return Encapsulator(job, keys); });
  });
}

ExitStatus decapsulate(const JobOptions& options) {
  return run_kem_job(Job::Kind::Decaps, options, [&](Job& job) {
    const Keyring keys = Keyring::of_private_keys(options.keys, KeyUse::Kem);
    job.set_algorithm(keys.algorithm_names());
    LineReader reader = open_stream(options, LineReader::Reading::Serial);
    reader.hold_secrets();  // the records of encaps, as they are, have them
    job.allow_empty();
    job.write_records_to(options.output.value_or("-"), Output::Readers::Owner);
    drive(job, reader, [&] { return Decapsulator(job, keys); });
  });
}

}  // namespace pqsign
