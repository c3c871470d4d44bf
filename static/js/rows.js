// Holds the order of a list's rows while somebody is using it. Their values still update.
//   data-hold   on a list with an id, whose rows have ids. A value is sent as `hold`, to get the same rows again.
//   data-more   the list goes on beyond its last row
//   data-line   "forward" or "backward": its rows stand in a queue's order, and equal ones have the same data-body
qdeck.rows = (() => {
  const inUse = (list) => list.matches(":hover") || list.querySelector(":focus-visible, :checked, details[open]");
  const used = (region) => [...region.querySelectorAll("[data-hold]")].filter(inUse);
  let newRows = 0;

  function holdQuery(region) {
    const hold = used(region)[0]?.dataset.hold;
    return hold ? { hold } : {};
  }

  // Gives each message that was shown its row's id. One that has fallen behind another is a new one with an equal body.
  function identify(list, fresh) {
    const inLine = (rows) => (fresh.dataset.line === "backward" ? [...rows].reverse() : [...rows]);
    const shown = inLine(list.querySelectorAll(":scope > :not(.gone)"));
    for (const row of inLine(fresh.children)) {
      const at = shown.findIndex((each) => each.dataset.body === row.dataset.body);
      row.id = at < 0 ? `new-${newRows++}` : shown.splice(0, at + 1).at(-1).id;
    }
  }

  // A row that has gone keeps its place, but can no longer be acted on. One that is "away" may be on a later page.
  function missing(row, state) {
    const copy = row.cloneNode(true);
    if (!copy.matches(".gone")) copy.classList.add(state);
    if (copy.matches(".gone")) copy.querySelectorAll(".row-actions button, .buttons button, input").forEach((control) => (control.disabled = true));
    return copy;
  }

  function keepOrder(list, fresh) {
    const [shown, next] = [[...list.children], [...fresh.children]];
    // A row may have moved to another list of the same answer.
    const updated = shown.map((row) => fresh.getRootNode().getElementById(row.id));
    const lastFound = updated.findLastIndex(Boolean);
    const allConsumed = lastFound < 0 && fresh.dataset.line === "forward";
    const stateAt = (at) => (at > lastFound && "more" in fresh.dataset && !allConsumed ? "away" : "gone");
    // Only rows that belong at the end can join, since any other would push one down.
    const later = next.slice(next.findLastIndex((row) => updated.includes(row)) + 1);
    const room = Math.max(0, next.length - shown.length);
    fresh.replaceChildren(...shown.map((row, at) => updated[at] ?? missing(row, stateAt(at))), ...later.slice(0, room));
  }

  // The answer for a region. With `holding`, the rows of lists that are in use come in the order that they have now.
  function arrange(region, html, holding) {
    const lists = used(region);
    if (!lists.length) return html;
    const answer = Object.assign(document.createElement("template"), { innerHTML: html });
    for (const list of lists) {
      const fresh = answer.content.getElementById(list.id);
      if (fresh?.dataset.line) identify(list, fresh);
      if (fresh?.hasAttribute("data-hold") && holding) keepOrder(list, fresh);
    }
    return answer.innerHTML;
  }

  return { holdQuery, arrange };
})();
