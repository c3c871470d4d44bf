// The chart on a queue's page.
(() => {
  const box = document.getElementById("chart");
  const [plot, legend] = [box.querySelector(".plot"), box.querySelector(".legend")];
  const STATES = { waiting: ["accent"], delayed: ["warn", [2, 3]], active: ["good", [8, 3, 2, 3]], dead: ["bad", [6, 3]] };
  const UNITS = { m: 60, h: 3600, d: 86400 };
  const compact = new Intl.NumberFormat("en", { notation: "compact" });
  let chart, history, states, loadedAt = 0;

  // A canvas cannot read light-dark(), so the page resolves each colour for it.
  function colour(name) {
    plot.style.color = `var(--${name})`;
    return getComputedStyle(plot).color;
  }
  const faint = (name) => colour(name).replace(")", ", 0.1)");
  const range = () => box.querySelector("[aria-pressed=true]").value;

  function item(text, state) {
    const span = document.createElement("span");
    if (state) {
      const swatch = span.appendChild(document.createElement("i"));
      swatch.style.color = `var(--${STATES[state][0]})`;
      swatch.style.borderTopStyle = STATES[state][1] ? "dashed" : "solid";
    }
    span.append(text);
    return span;
  }

  function describe(u) {
    const point = history.points[u.cursor.idx];
    const mark = point && history.marks.find(({ at }) => Math.abs(u.valToPos(at, "x") - u.cursor.left) < 6);
    const when = (at) => item(new Date(at * 1000).toLocaleString(undefined, { dateStyle: "short", timeStyle: "long" }));
    if (mark) return legend.replaceChildren(when(mark.at), item(`${mark.kind === "alert" ? "Alert: " : ""}${mark.text}`));
    const counts = states.map((state) => item(point ? `${point[state]?.toLocaleString("en") ?? "?"} ${state}` : state, state));
    const note = box.dataset.sampleUntil ? [item("Shaded: sample data")] : [];
    legend.replaceChildren(...counts, ...(point ? [when(point.at)] : note));
  }

  function shadeSampleData(u) {
    const until = u.valToPos(Number(box.dataset.sampleUntil), "x", true);
    u.ctx.fillStyle = colour("sunk");
    if (until > u.bbox.left) u.ctx.fillRect(u.bbox.left, u.bbox.top, Math.min(until - u.bbox.left, u.bbox.width), u.bbox.height);
  }

  // An alert is a triangle and an operation a square, each on a line.
  function drawMarks(u) {
    const { ctx, bbox: { top, height } } = u;
    const size = 4 * devicePixelRatio;
    for (const { at, kind } of history.marks) {
      const x = Math.round(u.valToPos(at, "x", true));
      ctx.fillStyle = colour(kind === "alert" ? "bad" : "muted");
      ctx.fillRect(x, top, 1, height);
      if (kind === "alert") ctx.fill(new Path2D(`M${x},${top - size}l${size},${2 * size}h${-2 * size}z`));
      else ctx.fillRect(x - size + 1, top - size, 2 * size - 1, 2 * size - 1);
    }
  }

  function draw() {
    if (!history || !plot.clientWidth) return;
    const { points } = history;
    states = Object.keys(STATES).filter((state) => points.some((point) => point[state] !== null));
    const end = Math.max(history.now, points.at(-1)?.at ?? 0);
    const axis = { stroke: colour("muted"), font: "11px Inter, system-ui, sans-serif", ticks: { show: false } };
    const clock = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" };
    const label = (at) => new Date(at * 1000).toLocaleString(undefined, range().endsWith("d") ? { month: "short", day: "numeric" } : clock);
    chart?.destroy();
    chart = new uPlot({
      width: plot.clientWidth,
      height: plot.clientHeight,
      padding: [8, 16, 0, 0],
      legend: { show: false },
      cursor: { y: false, drag: { x: false } },
      scales: {
        x: { range: [end - parseInt(range()) * UNITS[range().at(-1)], end] },
        y: { range: (u, low, high) => [0, Math.max(4, high * 1.1)] },
      },
      axes: [
        { ...axis, size: 24, gap: 6, space: range() === "7d" ? plot.clientWidth / 9 : 70, grid: { show: false }, values: (u, times) => times.map(label) },
        { ...axis, size: 46, space: 24, grid: { stroke: colour("line"), width: 1 }, values: (u, counts) => counts.map((count) => (count % 1 ? "" : compact.format(count))) },
      ],
      series: [{}, ...states.map((state) => {
        const [name, dash] = STATES[state];
        return { stroke: colour(name), dash, width: 1.5, fill: dash ? undefined : faint(name), points: { show: points.length < 3 } };
      })],
      hooks: { drawClear: [shadeSampleData], draw: [drawMarks], setCursor: [describe], ready: [describe] },
    }, ["at", ...states].map((name) => points.map((point) => point[name])), plot);
  }

  async function load() {
    const asked = range();
    loadedAt = Date.now();
    const answer = await fetch(`${box.dataset.url}&range=${asked}`, { signal: AbortSignal.timeout(30000) }).catch(() => null);
    if (!answer?.ok) return legend.replaceChildren("The history cannot be read right now.");
    const fresh = await answer.json();
    if (asked !== range()) return;
    // The axis ends at qdeck's clock, whatever the browser's says.
    history = { ...fresh, now: Date.parse(answer.headers.get("Date")) / 1000 + 1 };
    draw();
  }

  box.querySelector(".unfold").addEventListener("click", ({ target }) => (target.ariaExpanded = target.ariaExpanded !== "true"));
  box.querySelector(".segments").addEventListener("click", ({ target }) => {
    if (target.localName !== "button") return;
    for (const button of target.parentNode.children) button.setAttribute("aria-pressed", button === target);
    const address = new URL(location.href);
    address.searchParams.set("range", target.value);
    window.history.replaceState(null, "", address);
    load();
  });
  document.addEventListener("qdeck:fresh", ({ detail: { changed } }) => {
    if (changed || (!plot.matches(":hover") && Date.now() - loadedAt > Math.min(history?.step ?? 0, 120) * 500)) load();
  });
  new ResizeObserver(draw).observe(plot);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
  load();
})();
