// Each back end's SamplerZ alone, on scripted random words.
#pragma once

#include "engine/core/gpu/stream.h"
#include "engine/schemes/falcon/gpu/sampler.h"
#include "engine/schemes/falcon/sampler.h"

namespace pqsign::test {

// Each track has a lane or a thread, a centre and a width, and `blocks` blocks of the script, which it repeats.
struct Probe {
  struct Track {
    double centre;
    falcon::Leaf<double> leaf;
  };

  uint32_t track_count;  // a multiple of 8
  uint32_t blocks;
  uint32_t pairs;  // of samples on each track
  const Track* tracks;
  const uint32_t* script;
  falcon::Complex<double>* samples;  // those of a track lie together
};

template <class L>
struct Script {
  const Probe* probe;
  uint32_t track;
  uint32_t block;

  PQ_INLINE void next(typename L::UnsignedVec* out) {
    for (int lane = 0; lane < L::width; ++lane, ++block) {
      const uint32_t* words =
          probe->script + (size_t{track} * probe->blocks + block % probe->blocks) * falcon::block_words;
      for (int w = 0; w < falcon::block_words; ++w) reinterpret_cast<uint32_t*>(out + w)[lane] = words[w];
    }
  }
};

// Instantiated in a file that is compiled for L.
template <class L>
void probe_lanes(const Probe& probe) {
  using falcon::lane_of;
  using Reals = typename L::Reals;
  constexpr uint32_t lanes = falcon::lanes_of<Reals>;
  for (uint32_t first = 0; first < probe.track_count; first += lanes) {
    falcon::LaneSampler<L, Script<L>> sampler{};
    Reals centres{};
    falcon::Leaf<Reals> leaves{};
    for (uint32_t lane = 0; lane < lanes; ++lane) {
      sampler.restart(lane) = {&probe, first + lane, 0};
      lane_of(centres, lane) = probe.tracks[first + lane].centre;
      lane_of(leaves.weight, lane) = probe.tracks[first + lane].leaf.weight;
      lane_of(leaves.ccs, lane) = probe.tracks[first + lane].leaf.ccs;
    }
    sampler.select((1U << lanes) - 1);
    for (uint32_t pair = 0; pair < probe.pairs; ++pair) {
      falcon::Complex<Reals> z = sampler.sample({centres, centres}, leaves);
      for (uint32_t lane = 0; lane < lanes; ++lane) {
        probe.samples[(first + lane) * probe.pairs + pair] = {lane_of(z.re, lane), lane_of(z.im, lane)};
      }
    }
  }
}

struct ProbeThreads {
  using Shared = falcon::gpu::Rings;
  static constexpr int blocks_per_sm = 1;

  Probe probe;

  uint32_t blocks() const { return divide_up<uint32_t>(probe.track_count, gpu::block_threads); }

  PQ_DEVICE void operator()(Shared& rings) const {
    const uint32_t index = gpu::grid_thread_index();
    if (index >= probe.track_count) return;
    const Probe::Track track = probe.tracks[index];
    falcon::gpu::Sampler sampler(Script<falcon::OneWord>{&probe, index, 0}, rings);
    for (uint32_t pair = 0; pair < probe.pairs; ++pair) {
      probe.samples[index * probe.pairs + pair] = sampler.sample({track.centre, track.centre}, track.leaf);
    }
  }
};

template <class DeviceStream>
void probe_threads(DeviceStream& stream, const Probe& probe) {
  const size_t count = size_t{probe.track_count} * probe.pairs;
  Probe there = probe;
  there.tracks = stream.upload(std::span(probe.tracks, probe.track_count));
  there.script = stream.upload(std::span(probe.script, size_t{probe.track_count} * probe.blocks * falcon::block_words));
  there.samples = stream.template allocate<falcon::Complex<double>>(count);
  stream.launch(ProbeThreads{there});
  stream.download({reinterpret_cast<uint8_t*>(probe.samples), count * sizeof *probe.samples},
                  reinterpret_cast<const uint8_t*>(there.samples));
  stream.finish(nullptr);
}

// Each is defined where the build has that back end.
void probe_avx2(const Probe& probe) __attribute__((weak));
void probe_avx512(const Probe& probe) __attribute__((weak));
void probe_cuda(const Probe& probe) __attribute__((weak));

}  // namespace pqsign::test
