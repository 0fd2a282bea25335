#include "engine/jobs/seals/seal.h"

#include <fmt/core.h>

#include "engine/core/base/pipeline.h"
#include "engine/io/line_reader.h"
#include "engine/jobs/bundles/dsse_signing.h"
#include "formats/text/text.h"

namespace pqsign {
namespace {

// A line of a seal file, judged by itself.
struct SealLine {
  Lines::Line place;
  bool belongs_in_seal = false;  // even if it is damaged
  JudgedCheckpoint judged;
};

class SealReader {
 public:
  struct Chunk {
    Lines text;
    std::vector<SealLine> lines;
  };

  SealReader(Job& job, File file, const CheckpointRules* rules)
      : job_(job),
        rules_(rules),
        seal_{file.name()},
        reader_(std::move(file), LineReader::Content::Text, LineReader::Reading::Serial, {}) {}

  Seal run() && {
    Pipeline(*this).run();
    return std::move(seal_);
  }

  unsigned workers() const { return job_.devices().threads(); }

  bool read(Chunk& chunk, const std::stop_token& stop) {
    constexpr size_t lines_at_once = 64;
    job_.cancellation().throw_if_requested();
    const Job::Timer timer(job_, Stage::Read);
    return reader_.read(chunk.text, lines_at_once, stop);
  }

  auto make_worker() {
    return [this](Chunk& chunk) {
      reader_.load(chunk.text);
      const Job::Timer timer(job_, Stage::Compute);
      chunk.lines.resize(chunk.text.size());
      std::ranges::transform(chunk.text, chunk.lines.begin(),
                             [&](const Lines::Line& line) { return judge(chunk.text, line); });
    };
  }

  void write(const Chunk& chunk) {
    if (chunk.lines.empty()) return;
    if (!std::exchange(begun_, true) && std::ranges::none_of(chunk.lines, &SealLine::belongs_in_seal)) {
      throw InputError(seal_.name + " is not a seal file",
                       "{--seal} takes the file that 'pqsign sign --seal' wrote, and {--lines} the log");
    }
    for (const SealLine& line : chunk.lines) enter(chunk.text, line);
  }

 private:
  SealLine judge(const Lines& lines, const Lines::Line& place) const {
    SealLine line{place};
    try {
      const std::string_view text = lines[place];
      line.belongs_in_seal = holds_checkpoint(text) || (!lines.has_end(place) && could_begin_seal(text));
      if (!lines.has_end(place)) return line;
      const DsseEnvelope envelope = parse_envelope({text.begin(), text.end()});
      line.judged =
          rules_ != nullptr ? judge_checkpoint(job_, envelope, *rules_) : JudgedCheckpoint{parse_checkpoint(envelope)};
    } catch (const Error& error) {
      if (error.code() != ErrorCode::Input) throw;
      line.judged.objections = {{Status::Invalid, error.what()}};
    }
    return line;
  }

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
    if (const std::optional<Failure> flaw = flaw_of(line.judged)) {
      const auto [entry, is_first] = seal_.flaws.try_emplace(seal_.checkpoints.size(), Seal::Flaw{named(*flaw)});
      if (!is_first) ++entry->second.more;
      return;
    }
    seal_.checkpoints.push_back(
        {number, line.judged.checkpoint->size, line.judged.checkpoint->root, line.judged.key_id});
    seal_.last_envelope = lines[line.place];
    if (seal_.objections.empty())
      std::ranges::transform(line.judged.objections, std::back_inserter(seal_.objections), named);
  }

  std::optional<Failure> flaw_of(const JudgedCheckpoint& judged) const {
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

JudgedCheckpoint judge_checkpoint(Job& job, const DsseEnvelope& envelope, const CheckpointRules& rules) {
  const Signers signers = signers_of(envelope, job.devices(), rules.policy, rules.framing);
  JudgedCheckpoint judged{.objections = rules.policy.objections_to_signers(signers)};
  if (signers.trusted.empty()) return judged;
  judged.checkpoint = parse_checkpoint(envelope);
  judged.key_id = signers.trusted.front()->id;
  std::ranges::move(rules.policy.objections_to_values(judged.checkpoint->meta), std::back_inserter(judged.objections));
  return judged;
}

Failure Seal::Flaw::failure() const {
  Failure failure = first;
  if (more > 0)
    failure.reason +=
        fmt::format("; the {} after it failed too", more == 1 ? "checkpoint" : counted(more, "checkpoint"));
  return failure;
}

const Seal::Flaw* Seal::flaw_before(size_t checkpoint) const {
  const auto found = flaws.find(checkpoint);
  return found == flaws.end() ? nullptr : &found->second;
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
