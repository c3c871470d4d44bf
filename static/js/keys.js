// Keyboard shortcuts. They only move the real focus, so every control works as it always does.
(() => {
  function step(by) {
    const rows = [...document.querySelectorAll(".messages summary, main tbody th a")];
    const at = rows.findIndex((row) => row.closest("li, tr").contains(document.activeElement));
    rows[at < 0 ? 0 : Math.min(Math.max(at + by, 0), rows.length - 1)]?.focus();
  }

  function closeMenu(menu) {
    menu.open = false;
    menu.querySelector("summary").focus();
  }

  const KEYS = {
    "/": () => document.getElementById("search")?.focus(),
    j: () => step(1),
    k: () => step(-1),
    x: () => document.activeElement.closest("li")?.querySelector("[name=refs]")?.click(),
    u: () => [...document.querySelectorAll("#notices [hx-post$='/undo']")].at(-1)?.focus(),
    Escape: () => document.querySelectorAll(".menu[open]").forEach(closeMenu),
    "?": () => document.getElementById("keys").showModal(),
  };

  document.addEventListener("keydown", (event) => {
    // A field keeps the focus for a moment after its dialog has closed.
    const typing = event.target.matches(":is(textarea, select, input:not([type=checkbox])):not(dialog *)");
    if (typing || event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]")) return;
    if (!Object.hasOwn(KEYS, event.key)) return;
    event.preventDefault();
    KEYS[event.key]();
  });
})();
