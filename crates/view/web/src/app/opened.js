// What the command was given.

import { ask } from "../server/ask.js";

/** The path of each capture, and a short name that tells it from the other. */
export const { paths, labels } = await ask("status", {});

export const hasTwoCaptures = paths.length > 1;
