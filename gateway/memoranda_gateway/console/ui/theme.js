// The system's colour scheme, until the user picks the other one.

const STORED_AS = "memoranda.theme";

export function applyTheme() {
  document.documentElement.dataset.theme = localStorage.getItem(STORED_AS) ?? "system";
}

export function toggleTheme() {
  if (localStorage.getItem(STORED_AS)) localStorage.removeItem(STORED_AS);
  else localStorage.setItem(STORED_AS, matchMedia("(prefers-color-scheme: dark)").matches ? "light" : "dark");
  applyTheme();
}
