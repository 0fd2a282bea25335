#include "engine/jobs/seals/seal_file.h"

#include <fmt/core.h>

#include "engine/io/line_reader.h"
#include "engine/session/driver.h"
#include "engine/session/verifier.h"
#include "formats/text/text.h"

namespace pqsign {
namespace {

// A line of a seal file, judged by itself.
struct SealLine {
  Lines::Line place;
  JudgedCheckpoint judged;
  std::optional<Checkpoint> revoked;  // what it says, if only a revoked key says so
  bool lost_quorum = false;
};

JudgedCheckpoint judged_by(const Judgement& judgement, std::optional<Checkpoint> checkpoint) {
  if (judgement.signers.empty()) return {.objections = judgement.objections};
  return {std::move(checkpoint), judgement.signers, judgement.objections, judgement.names};
}

struct SealChunk {
  Lines text;
  std::vector<SealLine> lines;
};

// Judges the lines of a chunk as one batch.
class SealLineJudge {
 public:
  SealLineJudge(Job& job, LineReader& reader, const CheckpointRules* rules)
      : job_(job), reader_(reader), rules_(rules) {
    if (rules != nullptr) verifier_.emplace(job.session(), rules->row);
  }

  void operator()(SealChunk& chunk, const Devices::Device& device) {
    reader_.load(chunk.text);
    const Job::Timer timer(job_, Stage::Compute);
    chunk.lines.clear();
    pending_.clear();
    for (const Lines::Line& place : chunk.text) {
      const size_t index = chunk.lines.size();
      parse(chunk.text, chunk.lines.emplace_back(SealLine{place}), index);
    }
    if (verifier_) verify(chunk.lines, device);
  }

 private:
  struct Pending {
    size_t line;
    DsseEnvelope envelope;
    OpenedCheckpoint content;
  };

  void parse(const Lines& lines, SealLine& line, size_t index) {
    try {
      const std::string_view text = lines[line.place];
      DsseEnvelope envelope = parse_envelope({text.begin(), text.end()});
      if (rules_ == nullptr) {
        line.judged.checkpoint = parse_checkpoint(envelope);
        return;
      }
      Pending& pending = pending_.emplace_back(Pending{index, std::move(envelope)});
      pending.content = open_checkpoint(pending.envelope, rules_->framing);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::Input) throw;
      line.judged.objections = {{Status::Invalid, error.what()}};
    }
  }

  void verify(std::span<SealLine> lines, const Devices::Device& device) {
    verifier_->begin(device, pending_.size(), job_.batch_size(device));
    for (const Pending& pending : pending_) verifier_->add(pending.content.opened);
    verifier_->verify([&](size_t item) -> const Opened& { return pending_[item].content.opened; });
    verifier_->for_each_judgement([&](size_t item, const Judgement& judgement) {
      SealLine& line = lines[pending_[item].line];
      std::optional<Checkpoint>& checkpoint = pending_[item].content.checkpoint;
      if (judgement.is_by_revoked_key) line.revoked = checkpoint;
      line.lost_quorum = judgement.lost_quorum;
      line.judged = judged_by(judgement, std::move(checkpoint));
    });
  }

  Job& job_;
  LineReader& reader_;
  const CheckpointRules* rules_;
  std::optional<Verifier> verifier_;
  std::deque<Pending> pending_;
};

class SealReader {
 public:
  using Chunk = SealChunk;

  SealReader(Job& job, File file, const CheckpointRules* rules, const Generation* successor)
      : job_(job),
        rules_(rules),
        successor_(successor),
        seal_{file.name()},
        reader_(std::move(file), LineReader::Content::Text, LineReader::Reading::Serial, {}) {}

  Seal run() && {
    drive(job_.session(), *this);
    if (uncovered_) add_bad(uncovered_->first, uncovered_->more);
    seal_.awaits_cover = seal_.objections.empty() && !until_covered_.empty();
    if (seal_.awaits_cover) seal_.objections = std::move(until_covered_);
    return std::move(seal_);
  }

  bool read(Chunk& chunk, const Devices::Device& /*device*/, const std::stop_token& stop) {
    constexpr size_t lines_at_once = 32;  // with all that is made of them, they stay in a core's own cache
    const Job::Timer timer(job_, Stage::Read);
    return reader_.read(chunk.text, lines_at_once, stop);
  }

  std::optional<double> items_left() const { return reader_.items_left(); }
  SealLineJudge make_worker() { return {job_, reader_, rules_}; }

  void write(Chunk& chunk) {
    if (chunk.lines.empty()) return;
    const auto belongs_in_seal = [&](const SealLine& line) {
      if (line.place.too_long) return false;
      const std::string_view text = chunk.text[line.place];
      return holds_checkpoint(text) || (!chunk.text.has_end(line.place) && could_begin_seal(text));
    };
    if (!std::exchange(begun_, true) && std::ranges::none_of(chunk.lines, belongs_in_seal)) {
      throw InputError(seal_.name + " is not a seal file",
                       "{--seal} takes the file that 'pqsign sign --seal' wrote, and {--lines} the log");
    }
    for (SealLine& line : chunk.lines) enter(chunk.text, line);
  }

 private:
  Failure named(const Failure& failure) const {
    return {failure.status, fmt::format("checkpoint {}: {}", number_, failure.reason), failure.hint};
  }

  void add_bad(const Failure& failure, uint64_t more = 0) {
    const auto [entry, is_first] = seal_.bad.try_emplace(seal_.checkpoints.size(), Seal::BadCheckpoints{failure, more});
    if (!is_first) entry->second.more += 1 + more;
  }

  void enter(const Lines& lines, SealLine& line) {
    if (std::exchange(seal_.unfinished_offset, {})) add_bad(named({Status::Invalid, "part of it is zeros"}));
    number_ = line.place.number;
    const std::string_view text = line.place.too_long ? "" : lines[line.place];
    const bool has_end = lines.has_end(line.place);
    JudgedCheckpoint& judged = line.judged;
    if (!judged.checkpoint && concerning(seal_.name, [&] { return is_unfinished_checkpoint(text, has_end); })) {
      seal_.unfinished_offset = lines.offset_in_input(line.place);
      return;
    }
    seal_.lacks_line_end = !has_end;
    if (line.revoked && !is_named_by_successor(*line.revoked, text)) return set_aside(line);
    if (line.revoked) judged = {std::move(line.revoked)};
    if (const std::optional<Failure> fault = fault_of(judged, text)) return add_bad(named(*fault));

    if (judged.checkpoint->size >= uncovered_size_) uncovered_.reset();
    seal_.add(number_, std::move(*judged.checkpoint), text, std::move(judged.signers));
    seal_.last_names = std::move(judged.names);
    keep_if_first(judged.objections, line.lost_quorum ? until_covered_ : seal_.objections);
    if (!line.lost_quorum || is_named_by_successor(*seal_.last, text)) until_covered_.clear();
  }

  void keep_if_first(const std::vector<Failure>& objections, std::vector<Failure>& kept) const {
    if (!kept.empty()) return;
    for (const Failure& objection : objections) kept.push_back(named(objection));
  }

  bool is_named_by_successor(const Checkpoint& checkpoint, std::string_view text) const {
    return successor_ != nullptr && checkpoint.ends_seal() &&
           successor_->previous == link_to(parse_envelope({text.begin(), text.end()}));
  }

  void set_aside(const SealLine& line) {
    uncovered_size_ = std::max(uncovered_ ? uncovered_size_ : 0, line.revoked->size);
    if (uncovered_) return void(++uncovered_->more);
    uncovered_ = {named(line.judged.objections.front())};
    uncovered_->first.hint = "it would be no failure if a later checkpoint by a trusted key covered its lines";
  }

  std::optional<Failure> fault_of(const JudgedCheckpoint& judged, std::string_view text) const {
    if (!judged.checkpoint) return judged.objections.front();
    if (!seal_.last) return std::nullopt;
    const Checkpoint& checkpoint = *judged.checkpoint;
    const Checkpoint& before = *seal_.last;
    const uint64_t its_number = seal_.checkpoints.back().number;
    std::string reason;
    if (checkpoint.generation != before.generation) {
      reason = fmt::format("it is of another log or generation than checkpoint {}", its_number);
    } else if (checkpoint.size < before.size) {
      reason = fmt::format("sizes must rise, but it has {} after the {} of checkpoint {}", checkpoint.size, before.size,
                           its_number);
    } else if (checkpoint.size == before.size && text == seal_.last_envelope) {
      reason = fmt::format("it repeats checkpoint {}", its_number);
    } else if (before.ends_seal()) {
      reason = fmt::format("the seal ended with checkpoint {}", its_number);
    } else if (checkpoint.root.algorithm != before.root.algorithm) {
      reason = fmt::format("its digest is {}, but that of checkpoint {} is {}", checkpoint.root.algorithm->name,
                           its_number, before.root.algorithm->name);
    }
    return reason.empty() ? std::nullopt : std::optional(Failure{Status::Invalid, reason});
  }

  Job& job_;
  const CheckpointRules* rules_;
  const Generation* successor_;
  Seal seal_;
  LineReader reader_;
  bool begun_ = false;
  uint64_t number_ = 0;  // of the line at hand

  // Those by revoked keys that no trusted one has covered yet, and the most lines that any of them claims.
  std::optional<Seal::BadCheckpoints> uncovered_;
  uint64_t uncovered_size_ = 0;
  std::vector<Failure> until_covered_;  // the objections to the first that has lost its quorum, and is not covered yet
};

}  // namespace

JudgedCheckpoint judge_checkpoint(Session& session, const DsseEnvelope& envelope, const CheckpointRules& rules) {
  OpenedCheckpoint content = open_checkpoint(envelope, rules.framing);
  return judged_by(Verifier(session, rules.row).judge_alone(content.opened), std::move(content.checkpoint));
}

Failure Seal::BadCheckpoints::failure() const {
  Failure failure = first;
  if (more > 0)
    failure.reason +=
        fmt::format("; the {} after it failed too", more == 1 ? "checkpoint" : counted(more, "checkpoint"));
  return failure;
}

const Seal::BadCheckpoints* Seal::bad_before(size_t checkpoint) const {
  const auto found = bad.find(checkpoint);
  return found == bad.end() ? nullptr : &found->second;
}

void Seal::add(uint64_t number, Checkpoint checkpoint, std::string_view envelope, KeyList signers) {
  if (checkpoints.empty()) began = checkpoint.created;
  checkpoints.push_back({number, checkpoint.size, checkpoint.root, signers.empty() ? nullptr : signers.front()});
  last = std::move(checkpoint);
  last_envelope = envelope;
  last_signers = std::move(signers);
}

Failure gap_failure(const Checkpoint& gap) {
  return {
      Status::Invalid,
      fmt::format("there is a gap: at {} its log was gone or changed, with {} sealed", gap.created,
                  counted(gap.size, "line")),
      "the log was edited, removed or cut by copytruncate, or has a name or place where only {--old-logs} finds it"};
}

std::optional<Failure> failure_after_gap(const Checkpoint& checkpoint) {
  const std::optional<Generation>& generation = checkpoint.generation;
  if (!generation || !generation->previous || !generation->previous->is_gap) return std::nullopt;
  return Failure{Status::Invalid,
                 fmt::format("the generation before ended in a gap at {}, so this may be the log that was changed",
                             generation->previous->created),
                 "once the log has been rotated, the generations after this one are sound"};
}

Failure unfinished_seal_failure() {
  return {Status::Missing, "its last line is unfinished, and is no checkpoint",
          "a sealer was stopped as it wrote; the next one cuts that line off"};
}

Seal read_seal(Job& job, File file, const CheckpointRules* rules, const Generation* successor) {
  return SealReader(job, std::move(file), rules, successor).run();
}

std::optional<Seal> read_seal_of(Job& job, const std::string& log, const std::string& seal,
                                 const CheckpointRules* rules) {
  job.begin();
  if (!is_absent(log) && !is_absent(seal)) return read_seal(job, File::open_input(seal, &job.cancellation()), rules);
  job.ledger().fail_now({is_absent(log) ? log : seal}, {Status::Missing, "the file is missing"});
  return std::nullopt;
}

}  // namespace pqsign
