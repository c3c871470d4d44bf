// The list of messages: ticking, opening, copying, and following the queue while nobody works in it.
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
  const live = document.getElementById("live");
  const ticks = () => [...list.querySelectorAll("[name=refs]")];
  let shownVersion = live.dataset.version;
  let shownAt = Date.now();

  function countTicks() {
    const all = list.querySelector("#tick-all");
    if (!all) return;
    const count = ticks().filter((tick) => tick.checked).length;
    list.querySelector("[data-ticked]").textContent = count;
    all.checked = count > 0 && count === ticks().length;
    all.indeterminate = count > 0 && !all.checked;
  }

  list.addEventListener("change", ({ target }) => {
    if (target.id === "tick-all") ticks().forEach((tick) => (tick.checked = target.checked));
    countTicks();
  });
  countTicks();

  list.addEventListener("toggle", ({ target }) => {
    const opened = target.querySelector(".opened");
    if (target.open && !opened.querySelector("pre")) htmx.ajax("GET", target.dataset.url, { source: opened, target: opened });
  }, true);

  list.addEventListener("click", ({ target }) => {
    if (!target.matches("[data-stop-search]")) return;
    list.querySelectorAll("#status :is([hx-get], progress)").forEach((part) => part.remove());
    target.replaceWith("Stopped.");
  });

  document.addEventListener("qdeck:fresh", async ({ detail: { force } }) => {
    const due = live.dataset.version !== shownVersion || Date.now() - shownAt > 15000;
    const held = qdeck.inUse(list) && list.querySelector("li") || list.querySelector("details[open], :checked");
    if (!force && (!due || held || !("follows" in list.dataset) || document.getElementById("dialog").open)) return;
    [shownVersion, shownAt] = [live.dataset.version, Date.now()];
    await qdeck.morph(list, location.href);
    countTicks();
  });
})();
