#include "engine/jobs/streams/resign_stream.h"

#include <fmt/core.h>

#include "engine/jobs/files/file_list.h"
#include "engine/jobs/run/items.h"
#include "engine/jobs/streams/line_claims.h"
#include "engine/jobs/streams/older_lines.h"
#include "engine/jobs/streams/stream.h"
#include "engine/session/signer.h"
#include "engine/session/verifier.h"

namespace pqsign {
namespace {

class StreamResigner {
 public:
  // What the threads of one job share.
  struct Shared {
    Job& job;
    const Envelope& row;
    const LineFormat& format;
    const KnownKey& key;
    SignatureList* list;  // null if each line holds its own signature
  };

  explicit StreamResigner(const Shared& shared)
      : shared_(shared),
        job_(shared.job),
        claims_(shared.format, shared.list),
        wrapper_(shared.format.wrapper()),
        verifier_(job_.session(), shared.row),
        signer_(job_.session()) {}

  void operator()(const Lines& lines, const Devices::Device& device, Page& page) {
    Job::Timer timer(job_, Stage::Read);
    if (shared_.list == nullptr) refuse_private_key_at_start(lines);  // a line that fails is repeated
    items_.clear();
    verifier_.begin(device, lines.size(), 2 * job_.batch_size(device));
    for (const Lines::Line& line : lines) open(lines, line);

    timer.next(Stage::Compute);
    verify(lines);
    signer_.sign(device, lines.size(), [&](Signer::Attempt /*attempt*/) {
      for (Item& item : items_) add(lines, item);
    });

    timer.next(Stage::Write);
    for (Item& item : items_) write(lines, item, page);
  }

 private:
  struct Item {
    const Lines::Line* line;
    Label label;
    uint64_t bytes = 0;
    std::optional<Failure> failure;
    bool is_done = false;  // the new key has signed it already
    Ticket ticket{};
  };

  void open(const Lines& lines, const Lines::Line& line) {
    if (line.too_long && shared_.list == nullptr) {
      throw InputError(fmt::format("line {} is longer than the limit, and so cannot be carried over", line.number));
    }
    if (std::optional<Failure> failure = claims_.open(line.number, [&] { return lines[line]; })) {
      verifier_.add_failed(std::move(*failure));
    } else {
      verifier_.add(claims_.opened());
    }
    items_.push_back({&line, {.line = line.number, .id = claims_.id_of(line)}, claims_.bytes()});
  }

  void verify(const Lines& lines) {
    verifier_.verify([&](size_t item) -> const Opened& {
      const Lines::Line& line = *items_[item].line;
      claims_.open(line.number, [&] { return lines[line]; });
      return claims_.opened();
    });
    verifier_.for_each_judgement([&](size_t item, const Judgement& judgement) {
      if (!judgement.accepted()) items_[item].failure = judgement.objections.front();
      items_[item].is_done = judgement.accepted() && judgement.signers.front()->id == shared_.key.id;
    });
  }

  void add(const Lines& lines, Item& item) {
    if (item.failure || item.is_done) return;
    try {
      item.ticket = signer_.add(shared_.key, wrapper_->read(lines[*item.line]).message);
    } catch (const Error& error) {
      item.failure = Failure::of(error);
    }
  }

  void write(const Lines& lines, Item& item, Page& page) {
    if (!item.failure && !item.is_done) {
      try {
        const ByteView signature = signer_.signature(item.ticket);
        wrapper_->write({lines[*item.line], item.label, false, false, shared_.key, signature}, page.records);
      } catch (const Error& error) {
        item.failure = Failure::of(error);
      }
    }
    if (item.failure || item.is_done) claims_.copy_stored(lines, *item.line, page.records);

    if (item.failure) return job_.ledger().failed(page, item.label, *item.failure);
    job_.ledger().passed(page, item.label, &shared_.key, item.bytes);
  }

  const Shared& shared_;
  Job& job_;
  LineClaims claims_;
  const std::unique_ptr<LineWrapper> wrapper_;
  Verifier verifier_;
  Signer signer_;
  std::vector<Item> items_;
};

class ResignStreamJob {
 public:
  ResignStreamJob(Job& job, const ResignStream& request)
      : job_(job),
        request_(request),
        row_(envelope_for(job.environment().envelopes, request.mode.format, request.stream.subject)),
        format_(line_format(
            row_, request.stream,
            {.catalogue = job.environment(), .mode = request.mode, .in_list = request.in_list, .resigning = true})),
        path_(find_from_either(request.stream.path, request.stream.root)),
        in_place_(!request.in_list && is_rewritten(path_, request.output)) {}

  void run() {
    PlannedOutput& output = plan();
    const Keyring& keys = job_.open_keys(request_.keys, request_.mode, row_);
    if (keys.keys().size() > 1) throw RequestError("a stream is signed anew by one key", "give one {--key}");
    format_->prepare_signing(keys, read_key_source);
    format_->prepare_verifying(job_.open_policy_with_own_keys(request_.earlier_signers, request_.mode, row_));

    const Root root(request_.stream.root.value_or("."));
    const std::unique_ptr<SignatureList> list = request_.in_list ? open_list_to_rewrite(job_, root, output) : nullptr;
    job_.begin();
    if (!output.is_open()) output.open();  // before the input, which it may lock
    const std::optional<FileStamp> before = stamp_if_in_place();
    // Signed lines are too long for one thread to read, and no chunk of them holds many more than a batch.
    const auto reading = list ? LineReader::Reading::Serial : LineReader::Reading::Parallel;
    LineReader reader = open_stream(job_, path_, request_.stream, format_->input_to_verify(), reading);
    if (format_->input_to_verify().holds_signatures) reader.allow_for_signatures();
    job_.write_records_to(output, in_place_ || list ? Job::Records::Everything : Job::Records::OfThisRun);

    const StreamResigner::Shared shared{job_, row_, *format_, keys.keys().front(), list.get()};
    drive_items(job_, reader, [&] { return StreamResigner(shared); });
    if (list) finish(*list, output);
    reader.confirm_unchanged();
    if (stamp_if_in_place() != before) throw changed_while_read(path_);  // what it has grown by would be lost
    job_.session().keys().finish();

    if (reader.items_read() == 0) throw InputError("there is nothing to sign anew in " + input_name(path_));
    job_.ledger().allow_empty();  // a shard may have none of them
  }

 private:
  PlannedOutput& plan() {
    PlannedOutput& output = job_.plan().add_output(request_.output, output_kind());
    job_.plan().add_keys(request_.keys);
    job_.plan().add_trust(request_.earlier_signers);
    job_.plan().add_format_options(request_.mode, row_);
    if (in_place_) {
      job_.ledger().set_input_name(request_.stream.path);
    } else {
      plan_stream(job_, request_.stream);
    }

    if (in_place_ && request_.stream.shard) {
      throw RequestError("a shard would replace the stream with its own part", "give {-o} another file");
    }
    return output;
  }

  OutputKind output_kind() const {
    if (!in_place_) return resigned_lines_kind(job_.session(), row_, *format_, path_);
    return {"the signatures", [](const OlderFile& /*older*/) { return std::optional<ReasonToKeep>(); }};
  }

  std::optional<FileStamp> stamp_if_in_place() const {
    const auto status = in_place_ ? status_of(path_) : std::nullopt;
    return status ? std::optional(stamp_of(*status)) : std::nullopt;
  }

  void finish(SignatureList& list, PlannedOutput& output) const {
    list.copy_unmatched(output);
    if (!request_.stream.shard) list.report_unmatched();
    list.confirm_unchanged();
  }

  Job& job_;
  const ResignStream& request_;
  const Envelope& row_;
  const std::unique_ptr<LineFormat> format_;
  const std::string path_;
  const bool in_place_;
};

}  // namespace

Outcome run(Session& session, const JobSettings& settings, const ResignStream& request) {
  return Job::run("sign", session, settings, [&](Job& job) {
    ResignStreamJob resigning(job, request);
    resigning.run();
    job.commit_records();
  });
}

}  // namespace pqsign
