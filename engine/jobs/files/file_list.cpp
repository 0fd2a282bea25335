#include "engine/jobs/files/file_list.h"

#include <fmt/core.h>
#include <strings.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <unordered_set>

#include "engine/core/base/parallel_sort.h"
#include "engine/core/base/pipeline.h"
#include "engine/core/memory/large_vector.h"
#include "engine/io/manifest_place.h"
#include "engine/io/tree.h"
#include "engine/jobs/files/signature_sieve.h"
#include "engine/keys/private_key_guard.h"
#include "formats/envelopes/content.h"

namespace pqsign {
namespace {

std::string root_directory(const FileSelection& selection) {
  return selection.tree ? find_from_either(*selection.tree, selection.root) : selection.root.value_or(".");
}

// What comes before an item's name in the name of its signature file, if that lies within the root.
std::optional<std::string> signature_prefix(const Root& root, const GatherRules& rules) {
  if (!rules.signature_files) return std::nullopt;
  if (!rules.signature_files->directory) return "";
  const OptionalPath directory = real_path(*rules.signature_files->directory);
  if (!directory || !root.contains(*directory)) return std::nullopt;
  std::string prefix(directory_part(root.canonical_name(*directory + "/name")));
  if (prefix.empty() && rules.signature_files->extension.empty()) return std::nullopt;  // those are the items
  return prefix;
}

// Leaves out the things whose names are those of signature files.
template <class Thing>
void drop_signatures(Job& job, const Root& root, std::vector<Thing>& things, const std::vector<std::string_view>& names,
                     std::string_view prefix, const SignatureFileNames& own) {
  using Kind = SignatureSieve::Kind;
  const SignatureSieve sieve(job.environment(), root, names, prefix, own.extension, own.envelope);
  std::vector<Kind> kinds;
  kinds.reserve(names.size());
  for (const std::string_view name : names) kinds.push_back(sieve.kind_of(name));
  job.ledger().pass_over(std::ranges::count(kinds, Kind::OtherSignature), "signature", "in another format");
  std::erase_if(things, [&](const Thing& thing) { return kinds[&thing - things.data()] != Kind::Item; });
}

// What a run that was killed left of the signature files that it was writing.
void drop_leftovers(std::vector<Tree::Entry>& entries, std::string_view prefix, std::string_view extension) {
  if (std::ranges::none_of(entries, PendingFile::is_temporary, &Tree::Entry::name)) return;
  std::unordered_set<std::string> leftovers;
  for (const Tree::Entry& entry : entries) {
    leftovers.insert(PendingFile::temporary_path(fmt::format("{}{}{}", prefix, entry.name, extension)));
  }
  std::erase_if(entries, [&](const Tree::Entry& entry) { return leftovers.contains(entry.name); });
}

void refuse_if_temporary(InputFile& file) {
  if (!PendingFile::is_temporary(file.path)) return;
  file.detail().problem = PendingFile::leftover;
  file.detail().hint = PendingFile::leftover_hint;
}

bool ends_in_any_case(std::string_view name, std::string_view ending) {
  return name.size() >= ending.size() &&
         strncasecmp(&name[name.size() - ending.size()], ending.data(), ending.size()) == 0;
}

// A repository has its index beside its packages. Neither another name nor other content alone hides a package, and
// what cannot be read is left for examine() to judge.
void drop_other_kinds(Job& job, const Root& root, std::vector<Tree::Entry>& entries, const Envelope& envelope) {
  const size_t dropped = std::erase_if(entries, [&](const Tree::Entry& entry) {
    if (ends_in_any_case(entry.name, envelope.within) || !entry.problem.empty()) return false;
    const std::optional<SecretBytes> start = start_of_regular_file(root.locate(entry.name), Content::start_size, 0);
    return start && !envelope.recognises(job.environment(), *start);
  });
  job.ledger().pass_over(dropped, "file", fmt::format("other than *{}", envelope.within));
}

std::vector<std::string> without_signatures(Job& job, const Root& root, std::vector<std::string> paths,
                                            const SignatureFileNames& own) {
  std::vector<std::string> names;
  names.reserve(paths.size());
  for (const std::string& path : paths) names.push_back(root.canonical_name(path));
  drop_signatures(job, root, paths, {names.begin(), names.end()}, "", own);
  return paths;
}

bool same_details(const ListedFile& a, const ListedFile& b) {
  if (!a.details || !b.details) return !a.details && !b.details;
  const auto fields = [](const ListedDetails& d) { return std::tie(d.digests, d.id, d.key_id, d.context, d.problem); };
  return fields(*a.details) == fields(*b.details);
}

// Which files have a name whose hash another's has too. Few do, so that only those names need be kept and compared.
template <class NameOf>
std::vector<bool> may_be_repeated(Job& job, const Root& root, std::span<const ListedFile> files, NameOf name_of) {
  constexpr size_t names_in_a_run = 4096;
  const unsigned threads = files.size() > names_in_a_run ? job.devices().threads() : 1;
  std::vector<size_t> hashes(files.size());
  for_each_run(files, names_in_a_run, threads, [&] {
    return [&, namer = Root::Namer(root)](std::span<const ListedFile> run) mutable {
      for (const ListedFile& file : run) hashes[&file - files.data()] = std::hash<std::string>()(name_of(namer, file));
    };
  });

  std::vector<size_t> sorted = hashes;
  parallel_sort(std::span(sorted), threads);
  std::vector<size_t> repeated;
  for (size_t i = 1; i < sorted.size(); ++i) {
    if (sorted[i] == sorted[i - 1]) repeated.push_back(sorted[i]);
  }

  std::vector<bool> suspects(files.size());
  for (size_t i = 0; !repeated.empty() && i < files.size(); ++i)
    suspects[i] = std::ranges::binary_search(repeated, hashes[i]);
  return suspects;
}

// A GPU that will be wanted can start while the files are examined.
void foresee(Job& job, const FileSelection& selection, const GatherRules& rules, size_t files) {
  if (rules.signs_each) job.devices().foresee_signatures(files / selection.shard.value_or(Shard()).parts);
}

std::vector<ListedFile> read_manifest(const Root& root, const FileSelection& selection) {
  SecretBytes text = File::open_input(*selection.manifest).read_text(largest_manifest);
  const ManifestPlace place = manifest_place(root, *selection.manifest);
  refuse_private_key(text, input_name(*selection.manifest));
  return concerning(input_name(*selection.manifest),
                    [&] { return parse_manifest(std::move(text), selection.manifest_format, place); });
}

}  // namespace

std::string find_from_either(const std::string& name, const OptionalPath& root) {
  if (!root) return name;
  const std::string from_root = Root(*root).locate(name);
  const auto there = name == "-" ? std::nullopt : status_of(from_root);
  const auto here = status_of(name);
  if (!there || !here) return there ? from_root : name;
  if (id_of(*here) == id_of(*there)) return name;
  throw RequestError(fmt::format("it is not clear whether '{}' or '{}' is meant: both exist", name, from_root),
                     "leave out {-C}, and give the whole path of the one that you mean");
}

void FileList::plan(Plan& plan, const FileSelection& selection) {
  if (selection.manifest) plan.add_content(*selection.manifest, "the manifest");
  const std::filesystem::path start = selection.tree.value_or(selection.root.value_or(""));
  for (const std::string& name : selection.names) plan.add_named_item(name == "-" ? name : (start / name).native());
}

FileList::FileList(Job& job, const FileSelection& selection, const GatherRules& rules)
    : root(root_directory(selection)) {
  // Even a job that will be refused finds its items, since its report must keep clear of them. It waits for no input.
  if (selection.manifest == "-") job.plan().refuse_clashes();
  if (selection.tree) add_tree(job, selection, rules);
  add_named(job, selection, rules);
  if (rules.examined) {
    examine(job, root, files,
            {.confined = (rules.confined || selection.tree) && !selection.follow_links,
             .in_tree = selection.tree.has_value(),
             .may_be_pipe = rules.may_be_pipe && selection.names.size() == 1});
  } else if (selection.manifest) {
    for (const InputFile& file : files) job.plan().add_listed_item(root.locate(file.path));
  }
  job.plan().refuse_clashes();
  if (!selection.shard) return;
  if (!files.empty()) job.ledger().allow_empty();
  keep_shard(*selection.shard, rules.signing);
}

void FileList::add_tree(Job& job, const FileSelection& selection, const GatherRules& rules) {
  Tree tree =
      walk_tree(root, {selection.excludes, job.plan().own_places(), selection.follow_links, job.devices().threads()});
  foresee(job, selection, rules, tree.entries.size());
  if (selection.shard) {
    job.plan().add_shard_places(
        tree.reached, "write it outside the tree, or give every shard an {--exclude} that covers all their outputs");
  }
  if (const std::optional<std::string> prefix = signature_prefix(root, rules)) {
    std::vector<std::string_view> names;
    names.reserve(tree.entries.size());
    for (const Tree::Entry& entry : tree.entries) names.emplace_back(entry.name);
    drop_signatures(job, root, tree.entries, names, *prefix, *rules.signature_files);
    if (rules.signing) drop_leftovers(tree.entries, *prefix, rules.signature_files->extension);
  }
  if (rules.within != nullptr) {
    if (rules.signing) drop_leftovers(tree.entries, "", "");
    drop_other_kinds(job, root, tree.entries, *rules.within);
  }
  reserve_large(files, tree.entries.size());
  for (Tree::Entry& entry : tree.entries) {
    InputFile& file = files.emplace_back(InputFile{{std::move(entry.name)}});
    if (rules.signing) refuse_if_temporary(file);
    if (entry.problem.empty()) continue;
    file.detail().problem = std::move(entry.problem);
    file.detail().hint = "leave it out with {--exclude}";
  }
}

// Two entries for one file would make two signatures in one place.
void FileList::add_named(Job& job, const FileSelection& selection, const GatherRules& rules) {
  const bool beside = signature_prefix(root, rules) == "";
  std::vector<ListedFile> listed = selection.manifest ? read_manifest(root, selection) : std::vector<ListedFile>();
  for (const std::string& path :
       beside ? without_signatures(job, root, selection.names, *rules.signature_files) : selection.names) {
    listed.push_back({path});
  }

  foresee(job, selection, rules, listed.size());

  const auto name_of = [&](Root::Namer& namer, const ListedFile& file) {
    return beside ? namer.canonical_name(file.path) : root.stored_name(file.path);
  };
  const std::vector<bool> suspects = may_be_repeated(job, root, listed, name_of);

  reserve_large(files, files.size() + listed.size());
  Root::Namer namer(root);
  std::map<std::string, size_t> first_with_name;  // not a hash table, which chosen names could fill in one place
  for (ListedFile& file : listed) {
    const bool is_suspect = suspects[&file - listed.data()] && !file.path.empty();
    const size_t first =
        is_suspect ? first_with_name.emplace(name_of(namer, file), files.size()).first->second : files.size();
    if (first != files.size()) {
      if (same_details(files[first], file)) {
        const std::string where = file.line != 0 ? fmt::format(" on line {}", file.line) : "";
        job.environment().listener.warning(fmt::format("{} is listed again{}, and is taken once", file.path, where),
                                           {});
        continue;
      }
      file.detail().problem = fmt::format("line {} lists the same file, with other details", files[first].line);
    }
    InputFile& added = files.emplace_back(InputFile{std::move(file)});
    if (rules.signing) refuse_if_temporary(added);
    added.named = true;
    added.is_pipe = selection.is_standard_input();
  }
}

// The temporary files of other shards come and go, so they take no index. The first shard verifies any that remain.
void FileList::keep_shard(Shard shard, bool signing) {
  uint64_t index = 0;
  for (InputFile& file : std::exchange(files, {})) {
    const bool temporary = !file.named && PendingFile::is_temporary(file.path);
    if (temporary && signing) continue;
    (shard.takes(temporary ? 0 : index++) ? files : other_shards).push_back(std::move(file));
  }
}

}  // namespace pqsign
