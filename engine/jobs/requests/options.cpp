#include "engine/jobs/requests/options.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <strings.h>

#include <algorithm>
#include <utility>

#include "engine/keys/private_key_guard.h"
#include "formats/text/nearest.h"

namespace pqsign {

Option& Option::required() {
  description_.is_required = true;
  return *this;
}

Option& Option::repeatable() {
  description_.is_repeatable = true;
  return *this;
}

Option& Option::needs_one_of(Words others) {
  needs_.push_back(std::move(others));
  return *this;
}

Option& Option::excludes(const Words& others) {
  excludes_.insert(excludes_.end(), others.begin(), others.end());
  return *this;
}

Option& Option::one_of(Words choices) {
  only_choices_ = true;
  return suggests(std::move(choices));
}

Option& Option::suggests(Words choices) {
  description_.choices = std::move(choices);
  return *this;
}

Option& Option::may_be_empty() {
  may_be_empty_ = true;
  return *this;
}

Option& Option::takes_glob() {
  description_.takes_glob = true;
  return *this;
}

Option& Option::may_be_key() {
  description_.may_be_key = true;
  return *this;
}

// The value as it was given, or the choice that it names.
std::string Option::accepted(const std::string& value) const {
  refuse_private_key_as_word(value);
  if (value.empty() && !may_be_empty_) throw RequestError("its value is empty");
  if (!only_choices_) return value;
  for (const std::string& choice : description_.choices) {
    if (strcasecmp(choice.c_str(), value.c_str()) == 0) return choice;
  }
  throw RequestError(fmt::format("{} not in {{{}}}", value, fmt::join(description_.choices, ",")));
}

Option& Options::value(const OptionText& text, std::function<void(const std::string&)> take) {
  const bool has_letter = text.names.find(',') != std::string_view::npos;
  Option& option = options_.emplace_back();
  option.description_ = {.name = std::string(text.names.substr(has_letter ? 3 : 0)),
                         .letter = has_letter ? text.names[1] : '\0',
                         .placeholder = text.placeholder,
                         .text = text.description,
                         .group = group_};
  option.take_ = std::move(take);
  return option;
}

Option& Options::flag(std::string_view names, bool& value, std::string description) {
  const auto take = [&value](const std::string& /*none*/) { value = true; };
  return this->value({names, "", std::move(description)}, take).may_be_empty().repeatable();
}

Option& Options::text(const OptionText& text, std::string& value) {
  return this->value(text, [&value](const std::string& given) { value = given; });
}

Option& Options::text(const OptionText& text, OptionalText& value) {
  return this->value(text, [&value](const std::string& given) { value = given; });
}

Option& Options::list(const OptionText& text, Words& values) {
  return value(text, [&values](const std::string& given) { values.push_back(given); }).repeatable();
}

void Options::at_most_one_of(const Words& names) {
  for (auto name = names.begin(); name != names.end(); ++name) described(*name).excludes({name + 1, names.end()});
}

const Option* Options::find(std::string_view name) const {
  const auto found = std::ranges::find_if(options_, [&](const Option& each) { return each.description_.name == name; });
  return found == options_.end() ? nullptr : &*found;
}

const Option& Options::named(std::string_view name) const {
  if (const Option* option = find(name)) return *option;
  Words names;
  for (const Option& option : options_) names.push_back(option.description_.name);
  const OptionalText meant = nearest_word(name, names);
  throw RequestError("there is no option " + spelling_(name), meant ? fmt::format("did you mean {{{}}}?", *meant) : "");
}

Option& Options::described(std::string_view name) { return const_cast<Option&>(named(name)); }

void Options::give(std::string_view name, const std::string& value) {
  Option& option = described(name);
  if (std::exchange(option.is_given_, true) && !option.description_.is_repeatable) {
    throw RequestError(spelling_(name) + " may be given only once");
  }
  concerning(spelling_(name), [&] { option.take_(option.accepted(value)); });
}

bool Options::given(std::string_view name) const {
  const Option* option = find(name);
  return option != nullptr && option->is_given_;
}

void Options::check(const Option& option) const {
  const std::string& name = option.description_.name;
  if (!option.is_given_) {
    if (option.description_.is_required) throw RequestError(spelling_(name) + " is required");
    return;
  }
  for (const std::string& other : option.excludes_) {
    if (given(other)) throw RequestError(fmt::format("{} excludes {}", spelling_(name), spelling_(other)));
  }
  for (Words others : option.needs_) {
    if (std::ranges::any_of(others, [this](const std::string& other) { return given(other); })) continue;
    std::ranges::transform(others, others.begin(), spelling_);
    throw RequestError(fmt::format("{} requires {}", spelling_(name), fmt::join(others, " or ")));
  }
}

void Options::check() const {
  for (const Option& option : options_) check(option);
  for (const auto& other_check : checks_) other_check();
}

void Options::refuse(const Hint& message, Hint hint) const {
  throw RequestError(message.spelled(spelling_), std::move(hint));
}

void Options::refuse_number(const std::string& text, uint64_t most) {
  throw RequestError(fmt::format("it takes a number above 0 and up to {}, not '{}'", most, text));
}

size_t Options::index_of(const Words& words, const std::string& word) {
  return std::ranges::find(words, word) - words.begin();
}

}  // namespace pqsign
