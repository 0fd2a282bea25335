#include "engine/jobs/files/file_check.h"

#include <fmt/format.h>

namespace pqsign {

std::optional<Failure> FileCheck::ask(Verifier& verifier, Content& content, Bytes stored, const Listed& listed) {
  opened_.clear();
  opened_.framing = format_.framing_with(listed.context);
  if (std::optional<Failure> failure = opener_->open(std::move(stored), content, opened_)) return failure;

  key_id_ = listed.key_id;
  alg_ = listed.alg;
  if (format_.row().signs_within()) return std::nullopt;  // its claims are still to be read
  hold_to_entry();
  return verifier.ask(opened_, content);
}

void FileCheck::hold_to_entry() {
  for (Claim& claim : opened_.claims) {
    if (alg_) claim.alg = *alg_;
    if (!key_id_) continue;

    if (!claim.key_id) {
      claim.key_id = *key_id_;
    } else if (*claim.key_id != *key_id_ && !claim.fault) {
      claim.fault = {Status::Invalid, fmt::format("it is signed by the key {}, and not by the key_id '{}' of its entry",
                                                  *claim.key_id, excerpt(*key_id_))};
    }
  }
}

const Opened& FileCheck::complete(const Content& content) {
  opener_->complete(content, opened_);
  if (format_.row().signs_within()) hold_to_entry();
  return opened_;
}

Judgement judge_text(Session& session, const ChosenFormat& format, ByteView text, Bytes stored) {
  Verifier verifier(session, format.row());
  FileCheck check(format);
  Content content;
  if (auto failure = check.ask(verifier, content, std::move(stored), {})) return {.objections = {std::move(*failure)}};

  MessageHasher(session.devices().absorber()).hash(content.hashes, {&text, 1});
  for (Digest& wanted : content.digests) wanted = Hasher().digest(*wanted.algorithm, text);
  for (Tap* tap : content.taps) tap->take(text);
  content.keep_start(text);
  content.bytes = text.size();

  return verifier.judge_alone(check.complete(content), &content);
}

JudgedText judge_clear_text(Session& session, const ChosenFormat& format, SecretBytes file) {
  Bytes stored = format.stored_in(std::move(file));
  JudgedText judged;
  try {
    judged.text = format->text_in(stored);
  } catch (const Error& error) {
    judged.judgement.objections.push_back({Status::Invalid, error.what(), error.hint()});
    return judged;
  }
  judged.judgement = judge_text(session, format, judged.text, std::move(stored));
  return judged;
}

}  // namespace pqsign
