// Finds the URL of a server that was started again. `token.rs` says why this is safe.

/** It stays in memory: whatever is stored could be read by the next program to take the port. */
const key = document.getElementById("key")?.getAttribute("content") ?? "";

const TOKEN_BYTES = 18;

export const canResume = key !== "";

/** The page's URL in the run of the server that has this name. @param {string} run */
export async function urlInRun(run) {
  const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(`${key} ${run}`));
  const token = btoa(String.fromCharCode(...new Uint8Array(digest, 0, TOKEN_BYTES)));
  return `/${token.replaceAll("+", "-").replaceAll("/", "_")}/`;
}
