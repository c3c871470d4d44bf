// The tables of workers and consumers, which are read from Redis and so refreshed less often.
(() => {
  const panels = document.getElementById("panels");
  if (!panels) return;
  const { url } = panels.dataset;
  let loadedAt = Date.now();

  document.addEventListener("qdeck:fresh", ({ detail: { force } }) => {
    if (!force && (Date.now() - loadedAt < 10000 || qdeck.inUse(panels))) return;
    loadedAt = Date.now();
    qdeck.morph(panels, url);
  });
  qdeck.morph(panels, url);
})();
