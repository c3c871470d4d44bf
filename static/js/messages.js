// The list of messages: ticking, copying, and stopping a search.
(() => {
  document.addEventListener("click", async ({ target }) => {
    if (!target.matches("[data-copy]")) return;
    const body = target.closest(".opened").querySelector("pre.body");
    // The clipboard API needs HTTPS. Elsewhere the text is selected, ready for the keyboard.
    if (!navigator.clipboard) return getSelection().selectAllChildren(body);
    await navigator.clipboard.writeText(body.textContent);
    target.textContent = "Copied";
  });

  const list = document.getElementById("messages");
  if (!list) return;
  const ticks = (root = list) => [...root.querySelectorAll("[name=refs]")];
  const copiesWhenTicked = new WeakMap();
  let actedOn = list;
  let count = 0;
  let acting = false;

  // Where one of several equal bodies has left, nothing shows whether it was the ticked one.
  function dropDoubtfulTicks() {
    for (const tick of ticks()) {
      if (tick.disabled || Number(tick.dataset.copies) < copiesWhenTicked.get(tick)) tick.checked = false;
    }
    const cleared = count - ticks().filter((tick) => tick.checked).length;
    const text = cleared === 1 ? "1 tick was cleared, since its message has left this page." : `${cleared} ticks were cleared, since their messages have left this page.`;
    if (cleared > 0 && !acting) list.querySelector("#cleared").textContent = text;
    countTicks();
  }

  function countTicks() {
    ticks().forEach((tick) => copiesWhenTicked.set(tick, Number(tick.dataset.copies)));
    count = ticks().filter((tick) => tick.checked).length;
    const all = list.querySelector("#tick-all");
    if (!all) return;
    list.querySelector("[data-ticked]").textContent = count;
    all.checked = count > 0 && count === ticks().filter((tick) => !tick.disabled).length;
    all.indeterminate = count > 0 && !all.checked;
  }

  list.addEventListener("change", ({ target }) => {
    if (target.id === "tick-all") ticks().forEach((tick) => (tick.checked = target.checked && !tick.disabled));
    list.querySelector("#cleared").textContent = "";
    countTicks();
  });
  list.addEventListener("htmx:afterSwap", dropDoubtfulTicks);
  countTicks();

  // An action clears the ticks, unless it fails. One that was asked for in a row clears only that row's.
  document.addEventListener("click", ({ target }) => {
    if (target.closest("button") && !target.closest("dialog")) actedOn = target.closest(".messages li") ?? list;
  });
  const notices = document.getElementById("notices");
  document.addEventListener("htmx:beforeRequest", ({ detail }) => {
    if (detail.target !== notices) return;
    acting = true;
    detail.xhr.addEventListener("loadend", () => (acting = false));
  });
  notices.addEventListener("htmx:afterSwap", ({ target }) => {
    if (target !== notices || notices.lastElementChild?.matches(".failed")) return;
    ticks(actedOn).forEach((tick) => (tick.checked = false));
    countTicks();
  });

  list.addEventListener("click", ({ target }) => {
    if (!target.matches("[data-stop-search]")) return;
    const status = document.getElementById("status");
    delete status.dataset.live;
    status.querySelector("progress").remove();
    target.replaceWith("Stopped.");
  });
})();
