// Which track each row of the timeline shows.

import { kindLook } from "../ui/kinds.js";

/** @import { TrackKind, Tracks, UnitTrack, WaveTrack } from "../api.js" */

/**
 * @typedef {object} Row
 * @property {TrackKind} by
 * @property {number} track An index into the tracks of that sort.
 * @property {string} group Its SIMD.
 * @property {string} name
 */

/** @type {Record<string, string>} */
const SHORT_NAMES = { vmem: "VMEM", smem: "SMEM" };

/** @param {WaveTrack | UnitTrack} track */
const simdOf = ({ engine, cu, simd }) => `SE ${engine} CU ${cu} SIMD ${simd}`;

/** @param {Tracks} tracks @returns {Row[]} */
export const rowsByWave = ({ wave }) =>
  wave.map((one, track) => ({ by: "wave", track, group: simdOf(one), name: `slot ${one.slot}` }));

/**
 * The units of each SIMD under one of its slots, since waits and iterations are a wave's own.
 * @param {Tracks} tracks
 * @returns {Row[]}
 */
export function rowsByUnit(tracks) {
  /** @type {Row[]} */
  const units = tracks.unit.map((one, track) => {
    const { hue, name } = kindLook(one.kind);
    return { by: "unit", track, group: simdOf(one), name: SHORT_NAMES[hue] ?? name };
  });
  const unitsOf = Map.groupBy(units, ({ group }) => group);
  const traced = rowsByWave(tracks).filter(({ track }) => tracks.wave[track]?.has_instructions);
  return [...Map.groupBy(traced, ({ group }) => group)].flatMap(([group, slots]) => [
    ...slots.slice(0, 1),
    ...(unitsOf.get(group) ?? []),
  ]);
}

/**
 * The stretches of neighbouring tracks that `rows` show. Each takes one request.
 * @param {Row[]} rows
 */
export function stretchesOf(rows) {
  /** @type {{ by: TrackKind, first: number, count: number }[]} */
  const stretches = [];
  for (const { by, track } of rows) {
    const last = stretches.findLast((stretch) => stretch.by === by);
    if (last && last.first + last.count === track) last.count++;
    else stretches.push({ by, first: track, count: 1 });
  }
  return stretches;
}
