// When the focused control goes away, as a deleted row's button does, the focus moves to the nearest thing left.
(() => {
  let last, heirs = () => [];

  const usable = (element) => element?.isConnected && !element.disabled && element.checkVisibility();

  // Worked out while the control is still in the page, and asked once it has gone.
  function heirsOf(control) {
    const row = control.closest("li, tr");
    const [rows, at] = row ? [row.parentNode, [...row.parentNode.children].indexOf(row)] : [];
    const menu = control.closest(".menu");
    const notice = control.closest("#notices");
    return () => [
      menu?.querySelector("summary"),
      notice?.querySelector(".notice:last-of-type [data-dismiss]"),
      (rows?.children[at] ?? rows?.lastElementChild)?.querySelector("summary, a"),
      document.querySelector(".tabs [aria-current]"),
      document.getElementById("main"),
    ];
  }

  function rescue() {
    if (!last || document.querySelector("dialog[open]")) return;
    if (document.activeElement !== document.body && usable(document.activeElement)) return;
    // A button that is disabled while its request is under way is either replaced or comes back.
    if (last.isConnected && last.disabled) return;
    [last, ...heirs()].find(usable)?.focus({ preventScroll: true });
  }

  document.addEventListener("focusin", ({ target }) => {
    if (!target.closest("dialog")) [last, heirs] = [target, heirsOf(target)];
  });
  // Whoever clicks elsewhere has let go of the focus, and does not want it back.
  document.addEventListener("pointerdown", () => document.querySelector("dialog[open]") || (last = null));
  document.addEventListener("close", rescue, true);
  new MutationObserver(rescue).observe(document.body, { childList: true, subtree: true, attributeFilter: ["disabled", "hidden"] });
})();
