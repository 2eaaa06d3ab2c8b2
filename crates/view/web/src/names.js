// Generated from the Rust code, which has the comments, by the test `declarations`.

/** @type {{ hue: import("./ui/kinds.js").Hue, name: string, waits: boolean }[]} */
export const KINDS = [
  {"hue":"matrix","name":"matrix","waits":false},
  {"hue":"valu","name":"VALU","waits":false},
  {"hue":"vmem","name":"vector memory","waits":false},
  {"hue":"lds","name":"LDS","waits":false},
  {"hue":"salu","name":"SALU","waits":false},
  {"hue":"smem","name":"scalar memory","waits":false},
  {"hue":"other","name":"branch","waits":false},
  {"hue":"other","name":"message","waits":false},
  {"hue":"vmem","name":"vector memory","waits":true},
  {"hue":"lds","name":"LDS","waits":true},
  {"hue":"smem","name":"scalar memory","waits":true},
  {"hue":"barrier","name":"barrier","waits":true},
  {"hue":"other","name":"other","waits":true},
  {"hue":"vmem","name":"store drain","waits":true},
  {"hue":"other","name":"sleep","waits":true},
  {"hue":"other","name":"address translation","waits":true},
  {"hue":"other","name":"unexplained","waits":true},
];

/** @type {Record<string, string>} */
export const FLAWS = {"cut":"cut short","lost_data":"lost data","no_instructions":"no instructions","unplaced":"not matched to code"};
