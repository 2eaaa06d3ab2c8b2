// Finds the URL of a server that was started again. `token.rs` is the other half.

/** It stays in memory: whatever is stored could be read by the next program to take the port. */
const key = document.getElementById("key")?.getAttribute("content") ?? "";

const DIGEST_BYTES = 18;

export const canResume = key !== "";

/** @param {string} text */
async function digest(text) {
  const bytes = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(text));
  const base64 = btoa(String.fromCharCode(...new Uint8Array(bytes, 0, DIGEST_BYTES)));
  return base64.replaceAll("+", "-").replaceAll("/", "_");
}

/** The page's URL on the server that has the port now, if that proves to have the key. */
export async function nextUrl() {
  const challenge = crypto.randomUUID();
  const reply = await fetch("api/status", { headers: { "wavesight-challenge": challenge } });
  const [run, proof] = reply.headers.get("wavesight-run")?.split(" ") ?? [];
  const isProven = proof === (await digest(`${key} ${run} ${challenge}`));
  return isProven ? `/${await digest(`${key} ${run}`)}/` : null;
}
