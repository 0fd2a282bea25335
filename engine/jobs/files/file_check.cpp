#include "engine/jobs/files/file_check.h"

#include <fmt/format.h>

namespace pqsign {

std::optional<Failure> FileCheck::ask(Verifier& verifier, Content& content, Bytes stored, const Listed& listed) {
  opened_.clear();
  opened_.framing = format_.framing_with(listed.context);
  if (std::optional<Failure> failure = opener_->open(std::move(stored), content, opened_)) return failure;

  key_id_ = listed.key_id.value_or("");
  alg_ = listed.alg.value_or("");
  for (Claim& claim : opened_.claims) hold_to(claim, listed);
  return verifier.ask(opened_, content);
}

void FileCheck::hold_to(Claim& claim, const Listed& listed) const {
  if (listed.alg) claim.alg = alg_;
  if (!listed.key_id) return;

  if (!claim.key_id) {
    claim.key_id = key_id_;
  } else if (claim.key_id != key_id_ && !claim.fault) {
    claim.fault = {Status::Invalid, fmt::format("it is signed by the key {}, and not by the key_id '{}' of its entry",
                                                *claim.key_id, excerpt(key_id_))};
  }
}

const Opened& FileCheck::complete(const Content& content) {
  opener_->complete(content, opened_);
  return opened_;
}

Judgement judge_text(Session& session, const ChosenFormat& format, ByteView text, Bytes stored) {
  Verifier verifier(session, format.row());
  FileCheck check(format);
  Content content;
  if (auto failure = check.ask(verifier, content, std::move(stored), {})) return {.objections = {std::move(*failure)}};

  MessageHasher(session.devices().absorber()).hash(content.hashes, {&text, 1});
  for (Digest& wanted : content.digests) wanted = Hasher().digest(*wanted.algorithm, text);
  content.keep_start(text);
  content.bytes = text.size();

  return verifier.judge_alone(check.complete(content), &content);
}

}  // namespace pqsign
