// The scheduler of a rejection loop, kept in the shared memory of one block.
//
// A block works on up to 32 live items, and has 32 slots for their attempts. Each round it retires the items that are
// done and takes new ones from the batch's queue. When the queue runs dry, idle slots go to later attempts of the
// items that are left. Whoever judges an item's attempts must take them in order, so that the lowest that passes wins.
#pragma once

#include "engine/core/gpu/simt.h"

namespace pqsign::gpu {

struct Queue {
  uint32_t taken;
  uint32_t given_up;  // items that reached the limit on attempts
};

struct Schedule {
  Queue* queue;
  uint32_t items;
  uint32_t live_limit;   // for one block, at most 32; less spreads a small batch over more blocks
  uint32_t speculation;  // the most attempts of one item in one round
  uint32_t max_attempts;
};

class AttemptPool {
 public:
  static constexpr int capacity = warp_size;

  // One warp calls this, while the others wait. `first` says that there was no round before.
  PQ_DEVICE void next_round(const Schedule& schedule, bool first) {
    const uint32_t lane = lane_index();
    uint32_t own_item = 0;
    uint32_t own_attempt = 0;
    bool stays = !first && lane < live_ && items_[lane] != retired;
    if (stays) {
      own_item = items_[lane];
      own_attempt = attempts_[lane] + divide_up(slots_ - lane, live_);
      stays = own_attempt < schedule.max_attempts;
      if (!stays) atomic_add(&schedule.queue->given_up, 1);
    }
    const uint32_t staying = ballot(stays);
    const uint32_t kept = count_ones(staying);
    const uint32_t wanted = schedule.live_limit - kept;
    const uint32_t next = shuffle(lane == 0 && wanted > 0 ? atomic_add(&schedule.queue->taken, wanted) : 0, 0);
    const uint32_t left = next < schedule.items ? schedule.items - next : 0;
    const uint32_t live = kept + (wanted < left ? wanted : left);

    sync_warp();
    if (stays) set(count_ones(staying & ((1U << lane) - 1)), own_item, own_attempt);
    if (lane >= kept && lane < live) set(lane, next + lane - kept, 0);
    if (lane == 0) {
      live_ = live;
      slots_ = live * schedule.speculation < capacity ? live * schedule.speculation : capacity;
      claimed_ = 0;
    }
  }

  // Slot i < live() holds an item's earliest attempt, and slots i + live(), i + 2 live() and so on its later ones.
  PQ_DEVICE uint32_t live() const { return live_; }
  PQ_DEVICE uint32_t slots() const { return slots_; }
  PQ_DEVICE uint32_t item(uint32_t slot) const { return items_[slot % live_]; }
  PQ_DEVICE uint32_t attempt(uint32_t slot) const { return attempts_[slot % live_] + slot / live_; }

  // Gives the calling warp the first slot of an item that no other warp has; live() or more when none is left.
  PQ_DEVICE uint32_t claim() { return shuffle(lane_index() == 0 ? atomic_add(&claimed_, 1) : 0, 0); }

  PQ_DEVICE void retire(uint32_t first_slot) {
    sync_warp();
    if (lane_index() == 0) items_[first_slot] = retired;
  }

 private:
  static constexpr uint32_t retired = ~uint32_t{0};

  PQ_DEVICE void set(uint32_t index, uint32_t item, uint32_t attempt) {
    items_[index] = item;
    attempts_[index] = attempt;
  }

  uint32_t items_[capacity];
  uint32_t attempts_[capacity];
  uint32_t live_;
  uint32_t slots_;
  uint32_t claimed_;
};

}  // namespace pqsign::gpu
