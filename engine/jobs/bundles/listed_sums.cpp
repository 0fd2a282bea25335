#include "engine/jobs/bundles/listed_sums.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "engine/io/manifest_place.h"
#include "formats/envelopes/content.h"
#include "formats/lists/names.h"
#include "formats/text/encoding.h"

namespace pqsign {
namespace {

const Digest* listed_digest(const SignedFile& file, const DigestAlgorithm* algorithm) {
  if (file.digest.algorithm == algorithm) return &file.digest;
  const auto found = std::ranges::find(file.other_digests, algorithm, &Digest::algorithm);
  return found == file.other_digests.end() ? nullptr : &*found;
}

// As the last name of a list does, when the next list follows it without a line break.
bool runs_into_a_checksum(std::string_view name) {
  constexpr size_t fewest_digits = 64;
  constexpr std::string_view digits = "0123456789abcdefABCDEF";
  for (size_t start = name.find_first_of(digits), end = 0; start != npos; start = name.find_first_of(digits, end)) {
    end = std::min(name.find_first_not_of(digits, start), name.size());
    if (end - start < fewest_digits) continue;
    const std::string_view after = name.substr(end);
    if (name.substr(0, start).ends_with("= ") || after.starts_with("  ") || after.starts_with(" *")) return true;
  }
  return false;
}

// BLAKE2b and SHA-3 have digests as long as SHA-2's.
bool names_another_hash(std::string_view list) {
  std::string name(last_part(list));
  std::ranges::transform(name, name.begin(), in_lower_case);
  const auto is_in_name = [&](const char* mark) { return name.find(mark) != npos; };
  const auto ends_name = [&](const char* mark) { return name.ends_with(mark); };
  return std::ranges::any_of(std::array{".b2", ".b3", ".sha3", ".sha3256", ".sha3384", ".sha3512"}, ends_name) ||
         std::ranges::any_of(std::array{"blake2", "blake3", "b2sum", "b3sum", "sha3-", "sha3_", "sha3sum"}, is_in_name);
}

// No file is there to show that a name has been damaged, so one that looks it is refused.
SignedFile subject_of_line(const ListedFile& line, const std::string& list, bool is_of_another_hash) {
  const auto refuse = [&](const std::string& reason, const Hint& hint) {
    throw InputError(fmt::format("line {}: {}", line.line, reason), hint);
  };
  const ListedDetails& details = *line.details;
  if (!details.problem.empty()) refuse(details.problem, details.hint);
  if (line.path == "-" || line.path == "stdin")
    refuse("the digest is of standard input", "make the list from the file's name");
  if (line.path.find('\\') != npos)
    refuse("the name has a backslash, as a path of Windows has",
           "write / in its place; or if the file is so named, sign the files themselves");
  if (details.lacks_tag && is_of_another_hash) {
    refuse("the digest has no tag, and the list's name says that it is not SHA-2", "make the list with sha512sum");
  }
  if (details.name_may_be_marked) {
    refuse("the name's first character may be a mark of shasum's",
           "make the list without -U or -0, or put two spaces before the name");
  }
  if (!is_utf8(line.path)) refuse("the name is not UTF-8", "rename the file");
  if (line.path.ends_with(' ') || line.path.ends_with('\t')) {
    refuse("the name ends in white space",
           "remove that from the list; or if the file is so named, sign the files themselves");
  }
  if (runs_into_a_checksum(line.path) || line.path.find(utf8_mark) != npos) {
    refuse("the name runs into another checksum line", "give each list its own {--from-sums}");
  }

  std::string name = tidy_name(line.path);
  if (!stays_below_root(name)) {
    refuse(fmt::format("the name '{}' is absolute or leads outside the root", line.path),
           "make the list in the directory where the release's names start");
  }
  if (list.ends_with(name) && (list.size() == name.size() || list[list.size() - name.size() - 1] == '/')) {
    refuse("the list names itself, so that digest cannot be right",
           "write the list outside the directory that it lists");
  }
  return {std::move(name), details.digests.front(), {details.digests.begin() + 1, details.digests.end()}};
}

void add_sums(Job& job, const std::string& path, std::vector<SignedFile>& files) {
  const Root root(".");
  SecretBytes text = File::open_input(path, &job.cancellation()).read_text(largest_manifest);
  const std::string unended_line(as_text(text).substr(as_text(text).find_last_of("\r\n") + 1));
  concerning(input_name(path), [&] {
    const std::vector<ListedFile> lines =
        parse_manifest(std::move(text), ManifestFormat::Sums, manifest_place(root, path));
    if (lines.empty()) throw InputError("it lists no file", "did the step that makes it fail?");
    if (files.empty()) files.reserve(lines.size());
    const bool is_of_another_hash = names_another_hash(path);
    for (const ListedFile& line : lines) files.push_back(subject_of_line(line, path, is_of_another_hash));
    if (unended_line.ends_with(lines.back().path)) {
      throw InputError("it ends without a line break, so its last name may be cut short",
                       "if the list is whole, add a line break");
    }
  });
}

void join_digest(SignedFile& file, const Digest& digest) {
  const Digest* known = listed_digest(file, digest.algorithm);
  if (known == nullptr) return file.other_digests.push_back(digest);
  if (*known == digest) return;
  throw InputError(fmt::format("'{}' is listed with two different {} digests", file.name, digest.algorithm->name),
                   "two builders made different files of that name; give each its own directory, or find out why");
}

bool share_an_algorithm(const SignedFile& one, const SignedFile& other) {
  const auto is_shared = [&](const Digest& digest) { return listed_digest(one, digest.algorithm) != nullptr; };
  return is_shared(other.digest) || std::ranges::any_of(other.other_digests, is_shared);
}

enum class Repeats { WithinAList, AcrossLists };

// Sorts the files from `first` on, and makes one of those that have one name.
void join_repeats(std::vector<SignedFile>& files, size_t first, Repeats repeats) {
  std::ranges::sort(std::span(files).subspan(first), {}, &SignedFile::name);
  size_t last = first;
  for (size_t i = first + 1; i < files.size(); ++i) {
    if (files[i].name != files[last].name) {
      if (++last != i) files[last] = std::move(files[i]);
      continue;
    }
    if (repeats == Repeats::AcrossLists && !share_an_algorithm(files[last], files[i])) {
      throw InputError(fmt::format("'{}' is listed by {} and by {}, so the lists cannot be compared", files[i].name,
                                   files[last].digest.algorithm->name, files[i].digest.algorithm->name),
                       "give only lists of one algorithm");
    }
    join_digest(files[last], files[i].digest);
    for (const Digest& digest : files[i].other_digests) join_digest(files[last], digest);
  }
  files.resize(last + 1);
}

// The files are sorted.
void refuse_file_as_directory(std::span<const SignedFile> files) {
  for (size_t i = 0; i + 1 < files.size(); ++i) {
    if (!files[i + 1].name.starts_with(files[i].name)) continue;
    const std::string directory = files[i].name + '/';
    const auto below = std::ranges::lower_bound(files, directory, {}, &SignedFile::name);
    if (below == files.end() || !below->name.starts_with(directory)) continue;
    throw InputError(fmt::format("'{}' is listed as a file, and as the directory of '{}'", files[i].name, below->name));
  }
}

// Null if it has none that will do.
const Digest* digest_to_sign(const SignedFile& file, const DigestAlgorithm& usual, DigestWas was) {
  const Digest* digest = listed_digest(file, &usual);
  if (digest != nullptr || was == DigestWas::Asked) return digest;
  for (const char* name : {"sha512", "sha384"}) {
    digest = listed_digest(file, find_digest(name));
    if (digest != nullptr && digest->algorithm->strength() >= usual.strength()) return digest;
  }
  return nullptr;
}

std::optional<Failure> difference_from_sums(const SignedFile& subject, const SignedFile& listed) {
  std::vector<Digest> digests = subject.other_digests;
  digests.push_back(subject.digest);
  bool was_compared = false;
  for (const Digest& digest : digests) {
    const Digest* same_kind = listed_digest(listed, digest.algorithm);
    if (same_kind != nullptr && *same_kind != digest) return digest_mismatch(*digest.algorithm);
    was_compared = was_compared || same_kind != nullptr;
  }
  if (was_compared) return std::nullopt;
  return Failure{Status::Error,
                 fmt::format("no list has its {} digest, as the bundle does", subject.digest.algorithm->name)};
}

// Gives the ledger verdicts a page at a time.
class PagedVerdicts {
 public:
  PagedVerdicts(Job& job, const KnownKey* key) : job_(job), key_(key) {}

  void add(const std::string& name, const std::optional<Failure>& failure = {}) {
    constexpr size_t on_a_page = 4096;
    failure ? job_.failed(page_, {name}, *failure) : job_.ledger().passed(page_, {name}, key_, 0);
    if (page_.verdicts() == on_a_page) deliver();
  }

  void deliver() {
    job_.cancellation().throw_if_requested();
    job_.deliver(page_);
  }

 private:
  Job& job_;
  const KnownKey* key_;
  Page page_;
};

}  // namespace

std::vector<SignedFile> read_sums(Job& job, const std::vector<std::string>& lists) {
  const Job::Timer timer(job, Stage::Read);
  std::vector<SignedFile> files;
  for (const std::string& path : lists) {
    const size_t first = files.size();
    add_sums(job, path, files);
    join_repeats(files, first, Repeats::WithinAList);
  }
  if (lists.size() > 1) join_repeats(files, 0, Repeats::AcrossLists);
  refuse_file_as_directory(files);
  return files;
}

void refuse_own_name(std::span<const SignedFile> listed, const Root& root, const std::string& bundle) {
  std::vector<std::string> names = {root.canonical_name(std::filesystem::absolute(bundle).native())};
  const std::string older = real_path(bundle).value_or("");
  for (size_t slash = older.find('/'); slash != npos; slash = older.find('/', slash + 1)) {
    names.push_back(older.substr(slash + 1));
  }

  for (const std::string& name : names) {
    if (!std::ranges::binary_search(listed, name, {}, &SignedFile::name)) continue;
    throw InputError(fmt::format("'{}' is listed, and is also the bundle to be written", name),
                     "leave an older bundle out of the list, or give {--bundle} another name");
  }
}

void take_as_subjects(Job& job, std::span<SignedFile> listed, const DigestAlgorithm& usual, DigestWas was,
                      const KnownKey* key) {
  for (SignedFile& file : listed) {
    const Digest* digest = digest_to_sign(file, usual, was);
    if (digest == nullptr) {
      throw InputError(fmt::format("'{}' is listed by {}, and the bundle needs {}", file.name,
                                   file.digest.algorithm->name, usual.name),
                       was == DigestWas::Asked
                           ? "make every list by the digest that {--digest} names"
                           : "make the list with sha512sum, or ask for sha256 or sha384 with {--digest}");
    }
    file.digest = *digest;
    file.other_digests = {};
  }

  PagedVerdicts verdicts(job, key);
  for (const SignedFile& file : listed) verdicts.add(file.name);
  verdicts.deliver();
}

void compare_with_sums(Job& job, std::span<const SignedFile> subjects, std::span<const SignedFile> listed,
                       const KnownKey* key) {
  PagedVerdicts verdicts(job, key);
  std::vector<bool> is_signed(listed.size());
  for (const SignedFile& subject : subjects) {
    const std::string name = tidy_name(subject.name);
    const auto found = std::ranges::lower_bound(listed, name, {}, &SignedFile::name);
    if (found == listed.end() || found->name != name) {
      verdicts.add(name, Failure{Status::Missing, "the bundle has it, but it is missing from the lists"});
      continue;
    }
    is_signed[found - listed.begin()] = true;
    verdicts.add(name, difference_from_sums(subject, *found));
  }

  for (size_t i = 0; i < listed.size(); ++i) {
    if (!is_signed[i]) verdicts.add(listed[i].name, Failure{Status::Extra, "it is extra: the bundle does not have it"});
  }
  verdicts.deliver();
}

}  // namespace pqsign
