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
  bool belongs_in_seal = false;  // even if it is damaged
  JudgedCheckpoint judged;
};

JudgedCheckpoint judged_by(const Judgement& judgement, std::optional<Checkpoint> checkpoint) {
  if (judgement.signers.empty()) return {.objections = judgement.objections};
  return {std::move(checkpoint), judgement.signers.front(), judgement.objections};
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
      line.belongs_in_seal = holds_checkpoint(text) || (!lines.has_end(line.place) && could_begin_seal(text));
      if (!lines.has_end(line.place)) return;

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
      lines[pending_[item].line].judged = judged_by(judgement, std::move(pending_[item].content.checkpoint));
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

  SealReader(Job& job, File file, const CheckpointRules* rules)
      : job_(job),
        rules_(rules),
        seal_{file.name()},
        reader_(std::move(file), LineReader::Content::Text, LineReader::Reading::Serial, {}) {}

  Seal run() && {
    drive(job_.session(), *this);
    return std::move(seal_);
  }

  bool read(Chunk& chunk, const Devices::Device& /*device*/, const std::stop_token& stop) {
    constexpr size_t lines_at_once = 256;
    const Job::Timer timer(job_, Stage::Read);
    return reader_.read(chunk.text, lines_at_once, stop);
  }

  std::optional<double> items_left() const { return reader_.items_left(); }
  SealLineJudge make_worker() { return {job_, reader_, rules_}; }

  void write(const Chunk& chunk) {
    if (chunk.lines.empty()) return;
    if (!std::exchange(begun_, true) && std::ranges::none_of(chunk.lines, &SealLine::belongs_in_seal)) {
      throw InputError(seal_.name + " is not a seal file",
                       "{--seal} takes the file that 'pqsign sign --seal' wrote, and {--lines} the log");
    }
    for (const SealLine& line : chunk.lines) enter(chunk.text, line);
  }

 private:
  void enter(const Lines& lines, const SealLine& line) {
    if (!lines.has_end(line.place)) {
      // Cutting this off would lose finished checkpoints.
      if (lines[line.place].find("}\r{") != npos) {
        throw InputError(seal_.name + " has lines that end in CR alone", "turn each CR back into an LF");
      }
      seal_.unfinished_offset = lines.offset_in_input(line.place);
      return;
    }
    const uint64_t number = line.place.number;
    const auto named = [&](const Failure& failure) {
      return Failure{failure.status, fmt::format("checkpoint {}: {}", number, failure.reason), failure.hint};
    };
    if (const std::optional<Failure> fault = fault_of(line.judged)) {
      const auto [entry, is_first] =
          seal_.bad.try_emplace(seal_.checkpoints.size(), Seal::BadCheckpoints{named(*fault)});
      if (!is_first) ++entry->second.more;
      return;
    }
    seal_.checkpoints.push_back({number, line.judged.checkpoint->size, line.judged.checkpoint->root, line.judged.key});
    seal_.last_envelope = lines[line.place];
    if (seal_.objections.empty())
      std::ranges::transform(line.judged.objections, std::back_inserter(seal_.objections), named);
  }

  std::optional<Failure> fault_of(const JudgedCheckpoint& judged) const {
    if (!judged.checkpoint) return judged.objections.front();
    if (seal_.checkpoints.empty()) return std::nullopt;
    const Checkpoint& checkpoint = *judged.checkpoint;
    const Seal::GoodCheckpoint& before = seal_.checkpoints.back();
    if (checkpoint.size <= before.size) {
      return Failure{Status::Invalid, fmt::format("sizes must rise, but it has {} after the {} of checkpoint {}",
                                                  checkpoint.size, before.size, before.number)};
    }
    if (checkpoint.root.algorithm == before.root.algorithm) return std::nullopt;
    return Failure{Status::Invalid,
                   fmt::format("its digest is {}, but that of checkpoint {} is {}", checkpoint.root.algorithm->name,
                               before.number, before.root.algorithm->name)};
  }

  Job& job_;
  const CheckpointRules* rules_;
  Seal seal_;
  LineReader reader_;
  bool begun_ = false;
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

Seal read_seal(Job& job, File file, const CheckpointRules* rules) {
  return SealReader(job, std::move(file), rules).run();
}

std::optional<Seal> read_seal_of(Job& job, const std::string& log, const std::string& seal,
                                 const CheckpointRules* rules) {
  job.begin();
  if (!is_absent(log) && !is_absent(seal)) return read_seal(job, File::open_input(seal, &job.cancellation()), rules);
  job.ledger().fail_now({is_absent(log) ? log : seal}, {Status::Missing, "the file is missing"});
  return std::nullopt;
}

}  // namespace pqsign
