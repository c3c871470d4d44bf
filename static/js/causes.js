// The causes of a queue's dead letters: counted slice by slice, and again when the count changes.
(() => {
  const causes = document.getElementById("causes");
  if (!causes) return;
  const live = document.getElementById("live");
  const { url } = causes.dataset;
  let countedVersion, busy, again;

  async function count(values = {}) {
    if (busy) return (again = true);
    busy = true;
    do {
      [again, countedVersion] = [false, live.dataset.version];
      if (!(await qdeck.morph(causes, url, values))) countedVersion = undefined;
    } while (countedVersion !== undefined && !document.hidden && (again || "counting" in causes.dataset));
    busy = false;
  }

  document.addEventListener("qdeck:fresh", ({ detail: { force } }) => {
    // A large pile is counted again only after an action: new arrivals would keep it reading for ever.
    const differs = live.dataset.version !== countedVersion || "unchecked" in causes.dataset;
    const changed = countedVersion === undefined || (differs && live.dataset.version < 20000);
    if (force) count();
    else if ("counting" in causes.dataset || (changed && !qdeck.inUse(causes))) count({ refresh: 1 });
  });
  count();
})();
