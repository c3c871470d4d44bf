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
  const asTicked = new WeakMap();
  let actedOn = list;

  // Equal bodies cannot be told apart. But a message never falls back in line, nor changes its score.
  function isAnother(tick) {
    const [was, now] = [asTicked.get(tick), tick.dataset];
    return was && (was.identity !== now.identity || Number(now.place) > Number(was.place));
  }

  function countTicks() {
    for (const tick of ticks()) {
      if (tick.disabled || isAnother(tick)) tick.checked = false;
      if (tick.checked) asTicked.set(tick, { ...tick.dataset });
      else asTicked.delete(tick);
    }
    const all = list.querySelector("#tick-all");
    if (!all) return;
    const count = ticks().filter((tick) => tick.checked).length;
    list.querySelector("[data-ticked]").textContent = count;
    all.checked = count > 0 && count === ticks().filter((tick) => !tick.disabled).length;
    all.indeterminate = count > 0 && !all.checked;
  }

  list.addEventListener("change", ({ target }) => {
    if (target.id === "tick-all") ticks().forEach((tick) => (tick.checked = target.checked));
    countTicks();
  });
  list.addEventListener("htmx:afterSwap", countTicks);
  countTicks();

  // An action clears the ticks. One that was asked for in a row clears only that row's.
  document.addEventListener("click", ({ target }) => {
    if (target.closest("button") && !target.closest("dialog")) actedOn = target.closest(".messages li") ?? list;
  });
  document.addEventListener("qdeck:started", () => {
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
