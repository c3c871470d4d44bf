// Keeps every live region of a page fresh, through htmx.
//   data-live="URL"    the element is morphed into the answer; an empty URL is the page's own
//   data-every="N"     seconds between two requests; without it, only after an action or a failure
// Values always update. Only the order of rows is held (rows.js), and what has been typed stays.
const qdeck = {};

// Why a request failed, from the detail of htmx's event.
qdeck.failure = ({ xhr }) => {
  if (!xhr.status) return "Cannot reach qdeck.";
  const json = xhr.getResponseHeader("Content-Type")?.includes("json");
  return json ? JSON.parse(xhr.responseText).error : `qdeck answered with error ${xhr.status}.`;
};

(() => {
  const POLL = document.body.dataset.poll * 1000;
  const HIDDEN_POLL = 60000;
  const states = new WeakMap();
  const regions = (root = document) => [...root.querySelectorAll("[data-live]")];

  // An inner region comes anew with the outer one, unless it is one that somebody has opened.
  const standsAlone = (region) => !region.parentNode.closest("[data-live]") || region.closest("details");
  // htmx finds the place for an answer from the button that asked, so that button must stay until then.
  const awaitsAnswer = (region) => region.querySelector("button.htmx-request");
  let morphing, leaving;

  const typed = new WeakSet();
  const isTick = (node) => node.name === "refs" || node.id === "tick-all";
  const isKept = (node) => node.matches("[data-keep]") || (node !== morphing && node.matches("details[open] [data-live]"));
  document.addEventListener("input", ({ target }) => isTick(target) || typed.add(target));
  Object.assign(Idiomorph.defaults.callbacks, {
    beforeNodeMorphed: (node) => !(node instanceof Element && (typed.has(node) || isKept(node))),
    beforeAttributeUpdated: (name, node) => !(name === "open" || (name === "checked" && isTick(node))),
  });

  function stateOf(region) {
    if (!states.has(region)) states.set(region, { answeredAt: Date.now(), freshAt: Date.now() });
    return states.get(region);
  }

  function isDue(region) {
    const { busy, changed, answeredAt } = stateOf(region);
    if (leaving || busy || awaitsAnswer(region) || region.closest("details:not([open])")) return false;
    const waited = Date.now() - answeredAt;
    // A hidden tab only looks now and then, so that its title and icon stay true.
    if (document.hidden) return region.id === "live" && waited >= HIDDEN_POLL;
    if (changed) return true;
    return "problem" in region.dataset ? waited >= POLL : waited >= region.dataset.every * 1000;
  }

  async function refresh(region) {
    const state = stateOf(region);
    const changed = state.changed;
    Object.assign(state, { busy: true, changed: false, holding: !changed, problem: null, answered: false });
    const values = changed ? {} : qdeck.rows.holdQuery(region);
    const request = { source: region, target: region, swap: "morph:outerHTML", values };
    // A failure is noted by the listeners below.
    await htmx.ajax("GET", region.dataset.live || location.pathname + location.search, request).catch(() => {});
    Object.assign(state, { busy: false, answeredAt: Date.now() });
    if (state.problem) region.dataset.problem = state.problem;
    if (state.answered) state.freshAt = Date.now();
    if (region.id === "live") showState(region, state, changed);
    askForWhatIsDue();
  }

  function showState(live, { problem, freshAt }, changed) {
    const age = Math.round((Date.now() - freshAt) / 1000);
    const text = `${problem} What you see is ${age < 120 ? `${age} seconds` : `${Math.round(age / 60)} minutes`} old.`;
    Object.assign(document.getElementById("offline"), { hidden: !problem, textContent: problem ? text : "" });
    document.body.classList.toggle("offline", Boolean(problem));
    const { firing, icon } = live.dataset;
    document.title = (firing > 0 ? `(${firing}) ` : "") + document.title.replace(/^\(\d+\) /, "");
    Object.assign(document.getElementById("firing"), { textContent: firing, hidden: !(firing > 0) });
    const link = document.querySelector("link[rel=icon]");
    if (link.getAttribute("href") !== icon) link.href = icon;
    if (!problem && !document.hidden) document.dispatchEvent(new CustomEvent("qdeck:fresh", { detail: { changed } }));
  }

  function askForWhatIsDue() {
    regions().filter(isDue).forEach(refresh);
  }

  function markChanged(some) {
    some.forEach((region) => (stateOf(region).changed = true));
    askForWhatIsDue();
  }

  qdeck.isRefresh = (element) => Boolean(states.get(element)?.busy);

  for (const name of ["htmx:responseError", "htmx:sendError", "htmx:timeout"]) {
    document.addEventListener(name, ({ target, detail }) => {
      if (qdeck.isRefresh(target)) stateOf(target).problem = qdeck.failure(detail);
    });
  }

  document.addEventListener("htmx:beforeSwap", ({ detail }) => {
    const region = detail.requestConfig.elt;
    if (!qdeck.isRefresh(region) || detail.isError) return;
    const state = stateOf(region);
    if (awaitsAnswer(region)) {
      state.changed ||= !state.holding;
      return (detail.shouldSwap = false);
    }
    // An answer from before an action, or for a region that has been stopped, would show the past.
    if (state.changed || !("live" in region.dataset)) return (detail.shouldSwap = false);
    [state.answered, morphing] = [true, region];
    for (const inner of regions(region)) standsAlone(inner) || htmx.trigger(inner, "htmx:abort");
    detail.serverResponse = qdeck.rows.arrange(region, detail.serverResponse, state.holding);
  });

  // A refresh that is refused after a sign-out would send the page to another address first.
  document.getElementById("sign-out")?.addEventListener("submit", () => (leaving = true));
  setInterval(askForWhatIsDue, 100);
  document.addEventListener("toggle", askForWhatIsDue, true);
  document.addEventListener("DOMContentLoaded", askForWhatIsDue);
  document.addEventListener("qdeck:changed", () => markChanged(regions().filter(standsAlone)));

  const filter = document.querySelector("form[data-filter]");
  filter?.addEventListener("submit", (event) => event.preventDefault());
  filter?.addEventListener("input", ({ target }) => {
    const address = new URL(location.href);
    address.searchParams.set(target.name, target.value);
    for (const name of ["page", "before", "cursor"]) address.searchParams.delete(name);
    history.replaceState(null, "", address);
    markChanged([document.getElementById("live")]);
  });
  document.addEventListener("qdeck:range", () => markChanged([document.getElementById("live")]));
})();

// A time's tooltip gives UTC; add the reader's own zone.
document.addEventListener("mouseover", ({ target }) => {
  if (target.localName !== "time" || target.title.includes("\n")) return;
  target.title += "\n" + new Date(target.dateTime).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "long" });
});
