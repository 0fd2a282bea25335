#include "engine/jobs/streams/verify_stream.h"

#include "engine/jobs/run/items.h"
#include "engine/jobs/streams/line_claims.h"
#include "engine/jobs/streams/stream.h"
#include "engine/session/verifier.h"

namespace pqsign {
namespace {

class StreamVerifier {
 public:
  // What the threads of one job share.
  struct Shared {
    Job& job;
    const Envelope& row;
    const LineFormat& format;
    SignatureList* list;  // null if each line holds its own signature

    std::mutex mutex;
    std::set<const Algorithm*> own_algorithms;  // of the keys that lines have brought
  };

  explicit StreamVerifier(Shared& shared)
      : shared_(shared),
        job_(shared.job),
        claims_(shared.format, shared.list),
        verifier_(job_.session(), shared.row,
                  job_.ledger().tells_passes() ? Verifier::OwnKeyIds::Always : Verifier::OwnKeyIds::WhereNeeded) {}

  // A chunk that was cut by its size may hold several batches of lines, and a line may need many tries.
  void operator()(Lines& lines, const Devices::Device& device, Page& page) {
    Job::Timer timer(job_, Stage::Read);
    claims_.set_aside_others(lines);

    lines.for_each_piece([&] {
      for (auto line = lines.begin(); line != lines.end(); ++line) {
        if (items_.empty()) verifier_.begin(device, lines.expected_size(), 2 * job_.batch_size(device));
        if (!lines.comes_in_pieces() && line + 1 != lines.end()) lines.prefetch(line[1]);
        add(lines, *line);
        if (verifier_.is_full()) verify_batch(lines, page, timer);
      }
    });
    if (!items_.empty()) verify_batch(lines, page, timer);

    const std::lock_guard lock(shared_.mutex);
    shared_.own_algorithms.insert(verifier_.own_algorithms().begin(), verifier_.own_algorithms().end());
  }

 private:
  struct Kept {
    size_t start = 0;
    size_t size = 0;
  };

  struct Item {
    Lines::Line line;
    uint64_t bytes = 0;
    Kept id;
    Kept text;  // if it came in a piece, and may be wanted again
  };

  void verify_batch(const Lines& lines, Page& page, Job::Timer& timer) {
    timer.next(Stage::Compute);
    std::ranges::fill(kept_.extend(line_padding), ' ');
    verifier_.verify([&](size_t index) -> const Opened& {
      const Item& item = items_[index];
      claims_.open(item.line.number, [&] { return lines.comes_in_pieces() ? view(item.text) : lines[item.line]; });
      return claims_.opened();
    });

    timer.next(Stage::Write);
    const uint64_t lines_before = lines.lines_before();
    verifier_.for_each_judgement([&](size_t index, const Judgement& judgement) {
      const Item& item = items_[index];
      job_.ledger().judged(page, {.line = lines_before + item.line.number, .id = view(item.id)}, judgement, item.bytes);
    });
    items_.clear();
    kept_.truncate(0);
    timer.next(Stage::Read);
  }

  void add(const Lines& lines, const Lines::Line& line) {
    if (std::optional<Failure> failure = claims_.open(line.number, [&] { return lines[line]; })) {
      verifier_.add_failed(std::move(*failure));
    } else {
      verifier_.add(claims_.opened());
    }

    Item& item = items_.emplace_back(Item{line, claims_.bytes(), keep(claims_.id_of(line))});
    if (lines.comes_in_pieces() && verifier_.may_reopen_last()) item.text = keep(lines[line]);
  }

  Kept keep(std::string_view text) {
    const Kept kept{kept_.size(), text.size()};
    kept_ += text;
    return kept;
  }

  std::string_view view(Kept kept) const { return kept_.view().substr(kept.start, kept.size); }

  Shared& shared_;
  Job& job_;
  LineClaims claims_;
  Verifier verifier_;
  std::vector<Item> items_;  // of the batch
  TextBuffer kept_;
};

void verify_lines(Job& job, const VerifyStream& request, const Envelope& row, const LineFormat& format,
                  LineReader& reader) {
  const Root root(request.stream.root.value_or("."));
  std::optional<SignatureList> list;
  if (request.signatures && !list.emplace(job, root, *request.signatures).exists()) return;
  job.ledger().remark(format.unchecked());
  if (request.trust.own_keys) job.ledger().remark("the records brought their own keys, so no signer was authenticated");

  StreamVerifier::Shared shared{job, row, format, list ? &*list : nullptr};
  drive_items(job, reader, [&] { return StreamVerifier(shared); });
  if (request.trust.own_keys)
    job.set_algorithms(std::vector(shared.own_algorithms.begin(), shared.own_algorithms.end()));

  if (!list) return;
  list->report_unmatched();
  list->confirm_unchanged();
}

void verify_stream(Job& job, const VerifyStream& request) {
  if (request.signatures) job.plan().add_signature_input(*request.signatures, "the signature list");
  job.plan().add_trust(request.trust);
  const std::string path = plan_stream(job, request.stream);

  const Envelope& row = envelope_for(job.environment().envelopes, request.mode.format, request.stream.subject);
  const std::unique_ptr<LineFormat> format = line_format(row, request.stream,
                                                         {.catalogue = job.environment(),
                                                          .mode = request.mode,
                                                          .in_list = request.signatures.has_value(),
                                                          .own_keys = request.trust.own_keys});
  format->prepare_verifying(job.open_policy(request.trust, request.mode, row));

  job.begin();
  if (is_absent(path)) return job.ledger().fail_now({path}, {Status::Missing, "the file is missing"});
  // A list is searched by the number of each line, which is not yet known of one in a piece.
  const auto reading = request.signatures ? LineReader::Reading::Parallel : LineReader::Reading::InPieces;
  LineReader reader = open_stream(job, path, request.stream, format->input_to_verify(), reading);
  if (format->input_to_verify().holds_signatures) reader.allow_for_signatures();

  verify_lines(job, request, row, *format, reader);
  reader.confirm_unchanged();
  if (reader.items_read() > 0) job.ledger().allow_empty();  // a shard may have none of them
}

}  // namespace

Outcome run(Session& session, const JobSettings& settings, const VerifyStream& request) {
  return Job::run("verify", session, settings, [&](Job& job) { verify_stream(job, request); });
}

}  // namespace pqsign
