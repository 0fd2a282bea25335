#include "formats/keys/key_reader.h"

#include <fmt/core.h>

#include <algorithm>

#include "formats/keys/der_members.h"
#include "formats/keys/jwk.h"
#include "formats/keys/key_text.h"
#include "formats/keys/not_a_key.h"
#include "formats/keys/openssh.h"
#include "formats/keys/openssh_private.h"
#include "formats/keys/pem.h"
#include "formats/text/text.h"
#include "formats/trust/trust_file.h"

namespace pqsign {
namespace key_text {
namespace {

const char* const copy_again = "copy all of the key again";
const char* const one_on_each_line = "begin each key on a line of its own, or else remove it";
const char* const what_a_list_holds = "a key id has 64 hex digits and a line of its own, and a comment begins with #";

// Goes once through a text. Each take_ function takes what it names from the front of the rest, if that is there.
class Reader {
 public:
  Reader(Algorithms algorithms, std::string_view text, ListRole role)
      : algorithms_(algorithms),
        role_(role),
        text_(text),
        is_one_line_(trimmed(text).find_first_of("\r\n") == npos),
        is_all_base64_(is_all_base64(text)),
        has_pem_(text.find(pem_begin) != npos || text.find(pem_end) != npos),
        rest_(text) {}

  // There may be none.
  KeyMembers read() {
    if (const std::optional<SecretBytes> inner = unquoted(text_)) return read_within(*inner);

    while (!rest_.empty()) {
      if (take_blank()) continue;
      const bool is_binary_file = passed().empty() && begins_with_binary_member(as_bytes(rest_));
      line_ += std::count(text_.data() + std::exchange(counted_, passed().size()), rest_.data(), '\n');
      try {
        take_next();
      } catch (const Error& error) {
        if (is_binary_file) throw;
        throw Error(error.code(), fmt::format("line {}: {}", line_, error.what()), error.hint());
      }
    }

    if (members_.empty() && has_commented_block_) throw KeyError("every PEM block in it is commented out");
    if (!members_.empty() && has_binary_text_) {
      throw KeyError("besides its keys, it holds bytes that are neither text nor a key",
                     "save each part as UTF-8 before you join them");
    }
    return std::move(members_);
  }

 private:
  bool restricts() const { return role_ != ListRole::Grants; }
  std::string_view passed() const { return text_.substr(0, text_.size() - rest_.size()); }
  KeyMembers read_within(const SecretBytes& inner) const { return Reader(algorithms_, as_text(inner), role_).read(); }

  void add(KeyMember member) {
    member.line = line_;
    members_.push_back(std::move(member));
  }

  void add(KeyMembers members) {
    for (KeyMember& member : members) add(std::move(member));
  }

  bool take_blank() {
    const size_t line_break = line_break_at(rest_);
    const size_t size = std::max(line_break, space_at(rest_));
    if (size == 0) return false;
    rest_.remove_prefix(size);
    at_word_ = true;
    at_line_ = at_line_ || line_break > 0;
    return true;
  }

  void take_next() {
    if (take_comment_here() || take_pem() || take_jwks() || take_openssh() || take_binary() || take_id()) {
      at_word_ = at_line_ = true;  // the next file may have been joined to this one without a line break
      return;
    }
    refuse_remains_of_member();
    if (!take_base64()) take_other_text();
  }

  bool take_comment_here() {
    if (restricts()) {
      if (!rest_.starts_with('#')) return false;
      if (might_hold_key(take_comment(rest_))) throw KeyError("a comment holds a key or an id", one_on_each_line);
      return true;
    }
    const auto comment = at_word_ ? take_any_comment(passed(), rest_, is_one_line_) : std::nullopt;
    if (comment && comment->find(pem_begin) != npos) has_commented_block_ = true;
    return comment.has_value();
  }

  bool take_pem() {
    if (!rest_.starts_with(pem_begin)) return false;
    add(read_pem_members(algorithms_, take_pem_block(rest_)));
    return true;
  }

  // Other JSON is text, in whose strings there may be PEM.
  bool take_jwks() {
    if (!rest_.starts_with('{') || passed().size() < end_of_other_json_) return false;
    const std::string_view object = first_json_object(rest_);
    if (!restricts() && !looks_like_jwk(object)) {
      end_of_other_json_ = passed().size() + object.size();
      return false;
    }
    add(read_jwks(algorithms_, object));
    rest_.remove_prefix(object.size());
    return true;
  }

  bool take_openssh() {
    if (!begins_with_openssh_key(rest_)) return false;
    KeyMember member = take_openssh_key(algorithms_, rest_);
    if (space_at(rest_) > 0) {
      const std::string_view comment = take_comment(rest_);
      if (restricts() ? might_hold_key(comment) : holds_key(comment)) {
        throw KeyError("the comment of an OpenSSH key holds another key or an id", one_on_each_line);
      }
    } else if (!rest_.empty() && line_break_at(rest_) == 0 && !begins_entry(rest_) && !rest_.starts_with('"')) {
      throw KeyError("the OpenSSH key is damaged", copy_again);
    }
    add(at_line_ ? std::move(member) : with_openssh_options(algorithms_, member));
    return true;
  }

  bool take_binary() {
    ByteView bytes = as_bytes(rest_);
    if (!at_line_ || !begins_with_binary_member(bytes)) return false;
    add(take_binary_members(bytes));
    rest_ = as_text(bytes);
    return true;
  }

  // A longer run of digits, or a word beside it, shows that it is some other digest.
  bool take_id() {
    if (!at_line_ || !begins_with_id(rest_)) return false;
    const std::string_view after = rest_.substr(id_digits);
    const std::string_view next = after_spaces(after);
    const bool ends_line = next.empty() || line_break_at(next) > 0 || next.starts_with('#');
    if (!ends_line && !after.starts_with(pem_begin) && !after.starts_with('{') && !begins_with_openssh_key(after)) {
      return false;
    }

    KeyMember id{KeyKind::Id, SecretBytes(id_digits / 2)};
    from_hex(rest_.substr(0, id_digits), id.der);
    add(std::move(id));
    rest_ = after;
    return true;
  }

  void refuse_remains_of_member() const {
    if (rest_.starts_with(pem_end)) throw KeyError("a PEM block has no BEGIN line", copy_again);
    if (rest_.starts_with(R"("kty")")) throw KeyError("the JWK is damaged", copy_again);
    if (!at_word_) return;
    if (rest_.starts_with("-----B")) throw KeyError("a PEM block's BEGIN line is damaged", copy_again);
    if (rest_.starts_with("---- BEGIN SSH2 PUBLIC KEY")) {
      throw KeyError("it is an SSH key in the form of RFC 4716", "'ssh-keygen -i -f FILE' prints it as a line");
    }

    // The base64 of DER begins with M.
    if (!restricts() && has_pem_ && rest_.starts_with('M') && begins_with_long_base64(rest_)) {
      throw KeyError("a PEM block has no BEGIN line", copy_again);
    }
  }

  bool take_base64() {
    if (!at_line_ || !(is_all_base64_ || begins_with_long_base64(rest_))) return false;
    const size_t before = rest_.size();
    const std::optional<SecretBytes> inner = take_wrapped(rest_);
    if (inner) add(concerning("within its base64", [&] { return read_within(*inner); }));
    if (!inner && restricts()) refuse_other_text();
    return rest_.size() < before;
  }

  void take_other_text() {
    if (restricts()) refuse_other_text();

    // A NUL may end the text, as it does a string in C.
    has_binary_text_ = has_binary_text_ || (has_nul_ && rest_[0] != '\0');
    has_nul_ = has_nul_ || rest_[0] == '\0';
    at_word_ = rest_[0] == '"';
    at_line_ = false;
    rest_.remove_prefix(1);
  }

  [[noreturn]] static void refuse_other_text() {
    throw KeyError("it is not a key, a certificate or a key id", what_a_list_holds);
  }

  const Algorithms algorithms_;
  const ListRole role_;
  const std::string_view text_;
  const bool is_one_line_;
  const bool is_all_base64_;
  const bool has_pem_;

  std::string_view rest_;
  bool at_word_ = true;
  bool at_line_ = true;  // no other text stands before the rest on its line
  size_t line_ = 1;      // that of the byte `counted_`
  size_t counted_ = 0;
  size_t end_of_other_json_ = 0;

  KeyMembers members_;
  bool has_commented_block_ = false;
  bool has_nul_ = false;
  bool has_binary_text_ = false;
};

}  // namespace
}  // namespace key_text

KeyMembers read_key_members(Algorithms algorithms, ByteView file, ListRole role) {
  const std::string_view text = as_text(file);
  if (role != ListRole::Grants && (is_blank(text) || trimmed(text) == R"("")")) {
    throw KeyError("it is empty", "a failed download leaves such a file; a list of no keys needs a # comment");
  }

  if (looks_like_trust_file(text)) throw KeyError("it is a trust file", "give it to {--trust}");

  KeyMembers members = key_text::Reader(algorithms, text, role).read();
  const auto is_id = [](const KeyMember& member) { return member.kind == KeyKind::Id; };
  if (role == ListRole::Grants && std::ranges::all_of(members, is_id)) {
    throw members.empty() ? not_a_key(algorithms, text) : KeyError("it holds a key id, and not the key itself");
  }
  return members;
}

SecretBytes decrypt_member(Algorithms algorithms, const KeyMember& member, std::span<const SecretBytes> passphrases) {
  if (!is_openssh_private_key(member.der)) return decrypt_private_key(member.der, passphrases);
  return read_openssh_private_key(algorithms, decrypt_openssh_key(member.der, passphrases)).der;
}

}  // namespace pqsign
