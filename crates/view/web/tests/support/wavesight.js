// Runs the binary that WAVESIGHT names, in the root of the repository.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { resolve } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";

export const ROOT = resolve(import.meta.dirname, "../../../../..");

const binary = resolve(ROOT, process.env.WAVESIGHT ?? "target/debug/wavesight");

export const EXAMPLE = "examples/gemm";

/** The details of a test that opens a `real` capture. */
export const SHARED = { tag: "@shared" };

export const real = (name) => `../shared/data/captures/${name}`;

/** A capture that `cargo run -p wavesight-view --example fixtures` wrote. */
export const simulated = (name) =>
  `${process.env.VIEWER_FIXTURES ?? "target/viewer-fixtures"}/${name}`;

export const run = (...args) =>
  execFileSync(binary, args, { cwd: ROOT, encoding: "utf8", maxBuffer: Infinity });

export const json = (...args) => JSON.parse(run(...args, "--json"));

/** Starts `wavesight view`. */
export const serve = (...args) => serveWith({}, ...args);

/** Starts it on a `port`, with a folder for its `state` in place of the user's. */
export async function serveWith({ port = "0", state = resolve(ROOT, "target/tmp") }, ...args) {
  const options = { cwd: ROOT, env: { ...process.env, XDG_STATE_HOME: state } };
  const server = spawn(binary, ["view", ...args, "--no-open", "--port", port], options);
  const complaint = text(server.stderr);
  const exited = once(server, "exit");
  const stop = () => {
    server.kill();
    return exited;
  };
  for await (const url of createInterface(server.stdout)) return { url, stop, complaint };
  throw new Error(`wavesight view ${args.join(" ")} failed: ${await complaint}`);
}
