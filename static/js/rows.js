// Holds the order of a list's rows while somebody is using it. Their values still update.
//   data-hold   on a list with an id, whose rows have ids. A value is sent as `hold`, to get the same rows again.
qdeck.rows = (() => {
  const inUse = (list) => list.matches(":hover") || list.querySelector(":focus-visible, :checked, details[open]");
  const held = (region) => [...region.querySelectorAll("[data-hold]")].filter(inUse);

  function holdQuery(region) {
    const hold = held(region)[0]?.dataset.hold;
    return hold ? { hold } : {};
  }

  // A row that has left keeps its place, but can no longer be acted on.
  function asGone(row) {
    const copy = row.cloneNode(true);
    copy.classList.add("gone");
    copy.querySelectorAll(".row-actions button, .buttons button, input").forEach((control) => (control.disabled = true));
    return copy;
  }

  function keepOrder(list, fresh) {
    const [shown, next] = [[...list.children], [...fresh.children]];
    // A row may have moved to another list of the same answer.
    const updated = (row) => fresh.getRootNode().getElementById(row.id);
    const shownIds = new Set(shown.map((row) => row.id));
    // Only rows that belong at the end can join, since any other would push one down.
    const later = next.slice(next.findLastIndex((row) => shownIds.has(row.id)) + 1);
    const room = Math.max(0, next.length - shown.length);
    fresh.replaceChildren(...shown.map((row) => updated(row) ?? asGone(row)), ...later.slice(0, room));
  }

  // The answer for a region, with the rows of its held lists in the order that they have now.
  function arrange(region, html, holding) {
    const lists = holding ? held(region) : [];
    if (!lists.length) return html;
    const answer = Object.assign(document.createElement("template"), { innerHTML: html });
    for (const list of lists) {
      const fresh = answer.content.getElementById(list.id);
      if (fresh) keepOrder(list, fresh);
    }
    return answer.innerHTML;
  }

  return { holdQuery, arrange };
})();
