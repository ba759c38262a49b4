#include "core/contract_parser.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "core/error.h"
#include "core/parser/access.h"
#include "core/parser/document.h"
#include "core/parser/environment.h"
#include "core/parser/fields.h"
#include "core/parser/tables.h"
#include "core/parser/viant.h"
#include "core/parser/viant_repeats.h"
#include "core/parser/yaml_text.h"
#include "core/text.h"

namespace dbsync {
namespace {

using parser::Fields;
using parser::Node;

std::string ReadId(const Node& node) {
  std::string id = node.Text();
  if (!id.empty()) node.WithPlace([&id] { ValidateId(id); });
  return id;
}

std::string ReadHook(const Node& node) {
  std::string url(text::Trim(node.Text()));
  const std::string lower = text::Lower(url);
  if (!url.empty() && !lower.starts_with("http://") && !lower.starts_with("https://")) {
    node.Fail("expected a URL that starts with http:// or https://");
  }
  return url;
}

std::optional<ScheduleSpec> ReadSchedule(Fields& fields) {
  if (fields.node().IsNull()) return std::nullopt;
  constexpr int kFarthestPriority = 1'000'000;
  ScheduleSpec spec;
  fields.Read("cron", spec.cron, &Node::Text);
  fields.Read("every", spec.every, &Node::Text);
  fields.Read("once", spec.once, &Node::Text);
  fields.Read("start", spec.start, &Node::Text);
  fields.Read("repeats", spec.repeats, [](const Node& node) { return node.Integer(1); });
  if (const Node* zone = fields.GetText("timezone")) spec.timezone = zone->text;
  if (const Node* active = fields.Get("active")) spec.active = active->Flag();
  if (const Node* priority = fields.Get("priority")) {
    spec.priority = static_cast<int>(priority->Integer(-kFarthestPriority, kFarthestPriority));
  }
  return spec;
}

/// The keys that mean the same in dbsync's contracts and in viant/dbsync's.
void ReadSharedKeys(Fields& root, Contract& contract) {
  constexpr std::size_t kMostTables = 20'000;
  root.Read("id", contract.id, ReadId);
  if (const Node* list = root.Find("tables"); list != nullptr && list->children.size() > kMostTables)
    list->Fail(fmt::format("more than {} are listed", kMostTables), "Use patterns, or split the contract.");
  contract.tables = parser::ReadTables(root, contract.viant ? parser::ViantDefaults() : TableSpec());
  root.Read("exclude", contract.exclude, &Node::Names);
  contract.schedule = ReadSchedule(root.Section("schedule"));
  root.Read("timeout", contract.timeout, &Node::Duration);
  root.Read("sla", contract.sla, &Node::Duration);
  root.Read("async", contract.async, &Node::Flag);
  Fields& hooks = root.Section("hooks");
  hooks.Read("onSuccess", contract.hooks.on_success, ReadHook);
  hooks.Read("onFailure", contract.hooks.on_failure, ReadHook);
  hooks.Read("onSla", contract.hooks.on_sla, ReadHook);
}

void ReadEndpoints(Fields& root, const ContractOrigin& origin, Contract& contract) {
  const Node* source = root.Section("source").Get("url");
  const Node* dest = root.Section("dest").Get("url");
  root.Finish(nullptr);  // First, as a mistyped key explains a missing one.
  const auto resolve = [&](const Node* url, const std::string& side) {
    if (url == nullptr) root.node().Fail("the contract has no URL for " + side, "Add '" + side + ": URL'.");
    const std::string written = url->Name();
    return url->WithPlace([&] { return parser::ResolveEndpoint(written, origin); });
  };
  contract.source = resolve(source, "source");
  contract.dest = resolve(dest, "dest");
}

bool NeedsMaskKey(const TableSpec& spec) {
  return std::ranges::any_of(spec.mask, [](const auto& entry) {
    return entry.second.kind == Mask::Kind::kHash || entry.second.kind == Mask::Kind::kEmail;
  });
}

void SetMaskKey(const Node& document, const ContractOrigin& origin, Contract& contract) {
  constexpr std::size_t kShortestSafeKey = 16;
  if (std::ranges::none_of(contract.tables, NeedsMaskKey)) return;
  if (origin.mask_key.empty()) {
    document.Fail("the masks hash and email need a secret, and DBSYNC_MASK_KEY is not set",
                  "Make one with 'openssl rand -hex 32', and use the same one for every run.");
  }
  if (origin.mask_key.size() < kShortestSafeKey) {
    contract.notices.push_back(
        fmt::format("DBSYNC_MASK_KEY has fewer than {} characters and could be guessed", kShortestSafeKey));
  }
  contract.mask_key = origin.mask_key;
}

std::string DefaultId(const ContractOrigin& origin, const Contract& contract) {
  if (!origin.default_id.empty()) return origin.default_id;
  const std::string& table = contract.tables.front().table;
  return contract.tables.size() == 1 && text::IsWord(table, "_-.") ? table : "sync";
}

}  // namespace

void ValidateId(std::string_view id) {
  constexpr std::size_t kLongest = 200;
  const auto is_bad = [](unsigned char letter) { return letter < ' ' || letter == '/' || letter == ','; };
  if (id.empty() || id.size() > kLongest || std::ranges::any_of(id, is_bad) || !text::IsUtf8(id)) {
    throw Error(ErrorKind::kContract,
                fmt::format("an id is 1 to {} bytes of UTF-8, with no slash, comma or control character", kLongest));
  }
}

ContractOrigin FileOrigin(const std::filesystem::path& path) {
  ContractOrigin origin{.name = path, .default_id = path.stem(), .folder = path.parent_path(), .trusted = true};
  origin.environment = [](const std::string& name) -> std::optional<std::string> {
    const char* value = std::getenv(name.c_str());
    if (value == nullptr) return std::nullopt;
    return value;
  };
  origin.mask_key = origin.environment("DBSYNC_MASK_KEY").value_or("");
  return origin;
}

Contract ParseContract(std::string_view text, const ContractOrigin& origin) {
  Node document = parser::ParseDocument(text, origin.name, parser::Repeats::kKeep);
  Contract contract{.viant = parser::IsViant(document)};
  if (contract.viant) parser::SettleViantRepeats(document, parser::IsJson(parser::PrepareYaml(text)), contract.notices);
  parser::RefuseRepeats(document);
  if (origin.trusted && !contract.viant) parser::ExpandEnvironment(document, origin);

  Fields root(document);
  root.Find("$schema");  // Editors read it.
  ReadSharedKeys(root, contract);
  if (contract.viant) {
    parser::TranslateViant(root, origin, contract);
    root.Finish(&contract.notices);
  } else {
    ReadEndpoints(root, origin, contract);
  }
  if (contract.schedule)
    root.Section("schedule").node().WithPlace([&contract] { ValidateSchedule(*contract.schedule); });
  if (contract.id.empty()) contract.id = DefaultId(origin, contract);
  SetMaskKey(document, origin, contract);
  return contract;
}

Contract LoadContract(const std::filesystem::path& path, const ContractOrigin& origin) {
  return ParseContract(parser::ReadDocumentFile(path), origin);
}

std::map<std::string, Endpoint> LoadConnections(const std::filesystem::path& path) {
  std::map<std::string, Endpoint> connections;
  if (path.empty()) return connections;
  const ContractOrigin origin = FileOrigin(path);
  Node document = parser::ParseDocument(parser::ReadDocumentFile(path), origin.name);
  parser::ExpandEnvironment(document, origin);
  for (const Node& entry : document.Entries()) {
    if (!text::IsWord(entry.key, "_-.")) entry.Fail("a connection's name has only letters, digits and _-.");
    const std::string url = entry.Name();
    connections[entry.key] = entry.WithPlace([&] { return ParseEndpoint(url, origin.folder); });
  }
  return connections;
}

}  // namespace dbsync
