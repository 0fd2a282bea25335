#include "engine/jobs/kem/kem.h"

#include <fmt/core.h>

#include "engine/device/kem_batcher.h"
#include "engine/jobs/run/items.h"
#include "engine/jobs/streams/stream.h"
#include "formats/text/text.h"

namespace pqsign {
namespace {

// Hands out the numbers of encapsulations, which count through each key's in turn.
class NumberSource {
 public:
  struct Part {
    uint64_t first = 0;
    uint64_t end = 0;

    uint64_t size() const { return end - first; }
  };

  explicit NumberSource(uint64_t total) : total_(total) {}

  bool read(Part& part, size_t limit, const std::stop_token& /*stop*/) {
    part = {done_, std::min(total_, done_ + limit)};
    done_ = part.end;
    return part.size() > 0;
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
  Encapsulator(Job& job, const KeyList& keys, uint64_t count_for_each)
      : job_(job), keys_(keys), count_for_each_(count_for_each) {}

  void operator()(NumberSource::Part part, const Devices::Device& device, Page& page) {
    Job::Timer timer(job_, Stage::Read);
    batcher_->clear();
    tickets_.clear();
    for (uint64_t number = part.first; number < part.end; ++number) {
      tickets_.push_back(batcher_->add(key_of(number).key));
    }
    timer.next(Stage::Compute);
    job_.devices().run(device, batcher_->algorithms(), batcher_->size(),
                       [&](Backend& backend) { batcher_->encapsulate(backend); });
    timer.next(Stage::Write);
    for (const Ticket ticket : tickets_) {
      const KnownKey& key = key_of(part.first++);
      job_.ledger().passed(page, {}, &key, key.algorithm().ciphertext_size);
      JsonWriter json(page.records);
      json.begin_object().name("key_id").word(key.id).name("ciphertext").base64(batcher_->ciphertext(ticket));
      json.name("secret").secret_base64(batcher_->secret(ticket)).end_object().end_line();
    }
  }

 private:
  const KnownKey& key_of(uint64_t number) const { return *keys_[number / count_for_each_]; }

  Job& job_;
  const KeyList& keys_;
  const uint64_t count_for_each_;
  const Pool<KemBatcher>::Loan batcher_ = job_.session().borrow_kem_batcher();
  std::vector<Ticket> tickets_;
};

class Decapsulator {
 public:
  Decapsulator(Job& job, const Keyring& keys) : job_(job), keys_(keys) {}

  void operator()(const Lines& lines, const Devices::Device& device, Page& page) {
    Job::Timer timer(job_, Stage::Read);
    batcher_->clear();
    items_.clear();
    for (const Lines::Line& line : lines) {
      Item& item = items_.emplace_back(Item{{.line = line.number}});
      try {
        add(item, parser_.parse(lines[line]));
      } catch (const Error& error) {
        item.failure = Failure::of(error);
      }
      if (!line.too_long) item.label.id = parser_.id();
    }
    timer.next(Stage::Compute);
    job_.devices().run(device, batcher_->algorithms(), batcher_->size(),
                       [&](Backend& backend) { batcher_->decapsulate(backend); });
    timer.next(Stage::Write);
    for (const Item& item : items_) write(item, page);
  }

 private:
  struct Item {
    Label label;
    std::optional<Failure> failure;
    Ticket ticket{};
    uint64_t bytes = 0;
  };

  void add(Item& item, const Record& record) {
    if (!record.ciphertext)
      throw InputError("the record has no 'ciphertext'", "'pqsign kem encaps' prints such records");
    const KnownKey& key = keys_.choose(record.key_id, record.alg);
    const Algorithm& algorithm = key.algorithm();
    item.bytes = record.ciphertext->size();
    if (item.bytes != algorithm.ciphertext_size) {
      throw InputError(fmt::format("the ciphertext has {}, but the key is {}, whose ciphertexts have {}",
                                   counted(item.bytes, "byte"), algorithm.name, algorithm.ciphertext_size));
    }
    item.ticket = batcher_->add(key.key, *record.ciphertext);
  }

  void write(const Item& item, Page& page) const {
    if (item.failure) return job_.failed(page, item.label, *item.failure);
    job_.ledger().passed(page, item.label, nullptr, item.bytes);
    JsonWriter json = begin_record(page.records, {.id = item.label.id});
    json.name("secret").secret_base64(batcher_->secret(item.ticket)).end_object().end_line();
  }

  Job& job_;
  const Keyring& keys_;
  RecordParser parser_{RecordParser::Use::Ciphertext};
  const Pool<KemBatcher>::Loan batcher_ = job_.session().borrow_kem_batcher();
  std::vector<Item> items_;
};

// A key that its standard forbids fails by itself, and the others go on.
KeyList sound_keys(Job& job, const Keyring& ring) {
  KeyList keys;
  Page page;
  for (const KnownKey& key : ring.keys()) {
    try {
      concerning("key " + key.id, [&] { check_public_key(key.algorithm(), key.key.public_key); });
      keys.push_back(&key);
    } catch (const Error& error) {
      job.failed(page, {}, Failure::of(error));
    }
  }
  job.deliver(page);
  return keys;
}

}  // namespace

Outcome run(Session& session, const JobSettings& settings, const Encapsulate& request) {
  return Job::run("encaps", session, settings, [&](Job& job) {
    PlannedOutput& output = job.plan().add_output(request.output, encapsulations_kind());
    job.plan().add_public_keys(request.public_keys);
    job.plan().refuse_clashes();

    const Keyring ring = load_public_keys(job.environment(), request.public_keys, KeyUse::Kem);
    job.set_algorithms(ring.algorithms());
    job.write_records_to(output);
    const KeyList keys = sound_keys(job, ring);
    NumberSource source(keys.size() * request.count);
    drive_items(job, source, [&] { return Encapsulator(job, keys, request.count); });
  });
}

Outcome run(Session& session, const JobSettings& settings, const Decapsulate& request) {
  return Job::run("decaps", session, settings, [&](Job& job) {
    PlannedOutput& output = job.plan().add_output(request.output, decapsulations_kind());
    job.plan().add_keys(request.keys);
    const StreamSelection stream{.path = request.records};
    const std::string path = plan_stream(job, stream);

    const Keyring keys = load_private_keys(job.environment(), job.devices(), request.keys, KeyUse::Kem);
    job.set_algorithms(keys.algorithms());
    LineReader reader = open_stream(job, path, stream, {.is_text = true}, LineReader::Reading::Serial);
    reader.hold_secrets();  // the records of encapsulation, as they are, have them
    job.ledger().allow_empty();
    job.write_records_to(output);
    drive_items(job, reader, [&] { return Decapsulator(job, keys); });
    reader.confirm_unchanged();
  });
}

}  // namespace pqsign
