// SPDX-License-Identifier: MIT
#include "libhsakmt/driver/gpu_set.h"

#include <algorithm>

namespace hsakmt {
namespace {

std::vector<GpuSets::Member> members_of(const GpuSet& set) {
  std::vector<GpuSets::Member> members(set.ids.size());
  for (size_t i = 0; i < members.size(); ++i)
    members[i] = {set.nodes[i], set.ids[i]};
  return members;
}

bool has(const GpuSet& set, uint32_t id) { return std::ranges::count(set.ids, id) != 0; }

}  // namespace

const GpuSet* GpuSets::of(std::vector<Member> members) {
  if (members.empty())
    return none();
  std::ranges::sort(members, {}, &Member::node);
  GpuSet set;
  for (const Member& member : members) {
    if (!has(set, member.id)) {
      set.nodes.push_back(member.node);
      set.ids.push_back(member.id);
    }
  }
  const MutexLock lock(mutex_);
  return &*sets_.insert(std::move(set)).first;
}

const GpuSet* GpuSets::first(const GpuSet* set, size_t count) {
  if (count >= set->ids.size())
    return set;
  std::vector<Member> members = members_of(*set);
  members.resize(count);
  return of(std::move(members));
}

const GpuSet* GpuSets::joined(const GpuSet* a, const GpuSet* b) {
  if (a == b || b->empty())
    return a;
  if (a->empty())
    return b;
  std::vector<Member> members = members_of(*a);
  for (const Member& member : members_of(*b))
    members.push_back(member);
  return of(std::move(members));
}

const GpuSet* GpuSets::without(const GpuSet* a, const GpuSet* b) {
  if (a == b)
    return none();
  if (a->empty() || b->empty())
    return a;
  std::vector<Member> members = members_of(*a);
  std::erase_if(members, [&](const Member& member) { return has(*b, member.id); });
  return of(std::move(members));
}

}  // namespace hsakmt
