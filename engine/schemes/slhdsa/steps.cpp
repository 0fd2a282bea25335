#include "engine/schemes/slhdsa/steps.h"

#include <tuple>

namespace pqsign::slhdsa {
namespace {

// What the tasks of a step do, and how many of them one tree or entry has.
std::pair<Operation, uint32_t> shape_of(const Parameters& p, Step::Kind kind, uint32_t level) {
  switch (kind) {
    case Step::XmssLeaves: return {Operation::WotsPublicKey, 1U << p.h_prime};
    case Step::XmssParents: return {Operation::Compress, 1U << (p.h_prime - level)};
    case Step::PublicRoots:
    case Step::Randomizers: return {Operation::Copy, 1};
    case Step::ForsSubtrees: return {Operation::ForsNode, p.k << (p.a - level)};
    case Step::ForsParents: return {Operation::Compress, p.k << (p.a - level)};
    case Step::ForsLowPaths: return {Operation::ForsNode, p.k};
    case Step::ForsHighPaths: return {Operation::Copy, p.k * (p.a - subtree_height(p))};
    case Step::WotsSignatures: return {Operation::Chain, p.d * p.len()};
    case Step::XmssPaths: return {Operation::Copy, p.d * p.h_prime};
    case Step::ForsSecrets:
    case Step::ForsLeaves: return {Operation::Chain, p.k};
    case Step::ForsClimbs: return {Operation::Climb, p.k};
    case Step::ChainEnds: return {Operation::Chain, p.len()};
    case Step::ForsPublicKeys:
    case Step::WotsPublicKeys: return {Operation::Compress, 1};
    case Step::XmssClimbs: return {Operation::Climb, 1};
    case Step::Verdicts: break;
  }
  return {Operation::Compare, 1};
}

}  // namespace

Step::Step(const Workspace& workspace, Kind which, size_t owners, uint32_t at_level)
    : space(workspace), kind(which), level(at_level) {
  std::tie(operation, tasks_each) = shape_of(space.p, kind, level);
  tasks = static_cast<uint32_t>(owners * tasks_each);
}

}  // namespace pqsign::slhdsa
