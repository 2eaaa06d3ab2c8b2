import { state, update, watch } from "./state.js";

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");

export const isDark = () =>
  state.theme === "system" ? systemIsDark.matches : state.theme === "dark";

export const toggleTheme = () => update({ theme: isDark() ? "light" : "dark" });

/**
 * Calls `react` now, and whenever the theme changes.
 * @param {() => void} react
 * @param {AbortSignal} signal
 */
export function watchTheme(react, signal) {
  watch(["theme"], react, signal);
  systemIsDark.addEventListener("change", react, { signal });
}

watch(["theme"], () => document.documentElement.setAttribute("data-theme", state.theme));
