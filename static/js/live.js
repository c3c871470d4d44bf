// Keeps #live fresh without moving anything that the operator is using.
const qdeck = {};

// Fetches a URL and morphs an element into the answer. Resolves to whether that worked.
qdeck.morph = async (element, url, values = {}) => {
  const address = new URL(url, location.href);
  for (const [name, value] of Object.entries(values)) address.searchParams.set(name, value);
  const turn = (element.turn = (element.turn ?? 0) + 1);
  try {
    const headers = { "HX-Request": "true", "HX-Target": element.id, "HX-Current-URL": location.href };
    const answer = await fetch(address, { headers, signal: AbortSignal.timeout(15000) });
    if (answer.headers.has("HX-Redirect")) location.href = answer.headers.get("HX-Redirect");
    if (!answer.ok) throw new Error((await answer.json().catch(() => ({}))).error ?? "");
    const html = await answer.text();
    if (turn === element.turn && element.isConnected) {
      Idiomorph.morph(element, html.trim());
      htmx.process(element);
    }
    qdeck.failure = null;
    return true;
  } catch (error) {
    qdeck.failure = error.name === "Error" && error.message ? error.message : "Cannot reach qdeck.";
    return false;
  }
};

Idiomorph.defaults.callbacks.beforeNodeMorphed = (node) => !node.matches?.("[data-keep]");
Idiomorph.defaults.callbacks.beforeAttributeUpdated = (name, node) => !(name === "open" || (name === "checked" && node.name === "refs"));
Idiomorph.defaults.ignoreActiveValue = true;

qdeck.inUse = (element) => element.matches(":hover") || Boolean(element.querySelector(":focus-visible"));

(() => {
  const live = document.getElementById("live");
  if (!live) return;
  const banner = document.getElementById("offline");
  let freshAt = Date.now();
  let timer;

  function showState({ firing, icon }) {
    document.title = (firing > 0 ? `(${firing}) ` : "") + document.title.replace(/^\(\d+\) /, "");
    Object.assign(document.getElementById("firing"), { textContent: firing, hidden: !(firing > 0) });
    const link = document.querySelector("link[rel=icon]");
    if (link.getAttribute("href") !== icon) link.href = icon;
  }

  async function refresh({ force = false } = {}) {
    clearTimeout(timer);
    const rows = live.querySelector("[data-hold]");
    const held = !force && rows && qdeck.inUse(rows);
    const ids = held ? [...rows.querySelectorAll("[data-id]")].map((row) => row.dataset.id) : [];
    // Rows that have ids can be updated where they stand. Others wait until the pointer leaves.
    // A hidden tab only looks now and then, so that its title and icon stay true.
    const idle = document.hidden && Date.now() - freshAt < 60000;
    if (!idle && (!held || ids.length)) {
      const fresh = await qdeck.morph(live, location.href, ids.length ? { hold: ids.join(",") } : {});
      if (fresh) freshAt = Date.now();
      const age = Math.round((Date.now() - freshAt) / 1000);
      banner.hidden = fresh;
      banner.textContent = fresh ? "" : `${qdeck.failure} What you see is ${age < 120 ? `${age} seconds` : `${Math.round(age / 60)} minutes`} old.`;
      document.body.classList.toggle("offline", !fresh);
      showState(live.dataset);
      if (fresh && !document.hidden) document.dispatchEvent(new CustomEvent("qdeck:fresh", { detail: { force } }));
    }
    clearTimeout(timer);
    timer = setTimeout(refresh, (live.dataset.poll ?? document.body.dataset.poll) * 1000);
  }

  timer = setTimeout(refresh, (live.dataset.poll ?? document.body.dataset.poll) * 1000);
  document.addEventListener("visibilitychange", () => refresh());
  document.addEventListener("qdeck:changed", () => refresh({ force: true }));

  const filter = document.querySelector("form[data-filter]");
  filter?.addEventListener("submit", (event) => event.preventDefault());
  filter?.addEventListener("input", ({ target }) => {
    const address = new URL(location.href);
    address.searchParams.set(target.name, target.value);
    for (const name of ["page", "before"]) address.searchParams.delete(name);
    history.replaceState(null, "", address);
    refresh({ force: true });
  });
})();

// A time's tooltip gives UTC; add the reader's own zone.
document.addEventListener("mouseover", ({ target }) => {
  if (target.localName !== "time" || target.title.includes("\n")) return;
  target.title += "\n" + new Date(target.dateTime).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "long" });
});
