#include "engine/jobs/streams/sign_stream.h"

#include "engine/core/memory/prefetch.h"
#include "engine/core/memory/uncached_copy.h"
#include "engine/jobs/run/items.h"
#include "engine/jobs/streams/older_lines.h"
#include "engine/jobs/streams/stream.h"
#include "engine/session/signer.h"

namespace pqsign {
namespace {

class StreamSigner {
 public:
  StreamSigner(Job& job, const LineFormat& format)
      : job_(job),
        keys_(job.session().keys().ring()),
        signer_(job.session()),
        wrapper_(format.wrapper()),
        repeats_lines_(format.input_to_sign().is_repeated) {}

  void operator()(const Lines& lines, const Devices::Device& device, Page& page) {
    Job::Timer timer(job_, Stage::Read);
    if (repeats_lines_) refuse_private_key_at_start(lines);
    signer_.sign(device, lines.size(), [&](Signer::Attempt /*attempt*/) {
      items_.clear();
      for (const Lines::Line& line : lines) add(lines, line);
      timer.next(Stage::Compute);
    });

    timer.next(Stage::Write);
    take_signatures();
    write(page);
  }

 private:
  static constexpr size_t most_lines_in_cache = 512;
  static constexpr size_t composed_at_once = 16384;

  struct Item {
    Label label;
    std::string_view text;
    std::optional<Failure> failure;
    const KnownKey* key = nullptr;
    Ticket ticket{};
    ByteView signature;
    uint64_t bytes = 0;
    bool named_key = false;
    bool named_alg = false;
  };

  void add(const Lines& lines, const Lines::Line& line) {
    Item& item = items_.emplace_back(Item{{.line = line.number}});
    try {
      item.text = lines[line];
      const LineWrapper::Unsigned read = wrapper_->read(item.text);
      item.key = &keys_.choose(read.key_id, read.alg);
      item.named_key = read.key_id.has_value();
      item.named_alg = read.alg.has_value();
      item.bytes = read.bytes;
      item.ticket = signer_.add(*item.key, read.message);
    } catch (const Error& error) {
      item.failure = Failure::of(error);
    }
    if (!line.too_long) item.label.id = wrapper_->id();
  }

  void take_signatures() {
    for (Item& item : items_) {
      try {
        if (!item.failure) item.signature = signer_.signature(item.ticket);
      } catch (const Error& error) {
        item.failure = Failure::of(error);
      }
    }
  }

  // The lines of a large page are composed a few at a time in the cache, and then moved to it.
  void write(Page& page) {
    TextBuffer& out = items_.size() > most_lines_in_cache ? composed_ : page.records;
    for (size_t i = 0; i < items_.size(); ++i) {
      const Item& item = items_[i];
      if (i + 1 < items_.size()) prefetch(items_[i + 1].signature);
      if (item.failure || composed_.size() >= composed_at_once) move_composed_to(page);

      if (item.failure) {
        job_.failed(page, item.label, *item.failure);
      } else {
        job_.ledger().passed(page, item.label, item.key, item.bytes);
        wrapper_->write({item.text, item.label, item.named_key, item.named_alg, *item.key, item.signature}, out);
      }
    }
    move_composed_to(page);
    finish_uncached_copies();
  }

  void move_composed_to(Page& page) {
    copy_uncached(as_bytes(composed_.view()), page.records.extend(composed_.size()));
    composed_.truncate(0);
  }

  Job& job_;
  const Keyring& keys_;
  Signer signer_;
  const std::unique_ptr<LineWrapper> wrapper_;
  const bool repeats_lines_;
  std::vector<Item> items_;
  TextBuffer composed_;
};

void sign_stream(Job& job, const SignStream& request) {
  Session& session = job.session();
  const Envelope& row = envelope_for(job.environment().envelopes, request.mode.format, request.stream.subject);
  const std::shared_ptr<LineFormat> format = line_format(
      row, request.stream, {.catalogue = job.environment(), .mode = request.mode, .in_list = request.signatures_alone});

  PlannedOutput& output = job.plan().add_output(request.output, signed_lines_kind(session, row, format));
  job.plan().add_keys(request.keys);
  job.plan().add_format_options(request.mode, row);
  const std::string path = plan_stream(job, request.stream);

  const Keyring& keys = job.open_keys(request.keys, request.mode, row);
  format->prepare_signing(keys, read_key_source);
  if (keys.keys().size() > 1 && !format->input_to_sign().names_keys) throw several_keys_without_ids();

  LineReader reader = open_stream(job, path, request.stream, format->input_to_sign(), LineReader::Reading::Serial);
  job.ledger().allow_empty();
  job.write_records_to(output);
  drive_items(job, reader, [&] { return StreamSigner(job, *format); });
  reader.confirm_unchanged();
  session.keys().finish();
}

}  // namespace

Outcome run(Session& session, const JobSettings& settings, const SignStream& request) {
  return Job::run("sign", session, settings, [&](Job& job) { sign_stream(job, request); });
}

}  // namespace pqsign
