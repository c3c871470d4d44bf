// The chart on a queue's or a job type's page: panels with their own scales, over one time axis and with one cursor.
(() => {
  const box = document.getElementById("chart");
  if (!box) return;
  const [plot, legend, ranges] = [".plot", ".legend", ".segments"].map((part) => box.querySelector(part));
  // The server lists the panels and their lines, in queues/web/chart.py.
  const PANELS = JSON.parse(document.currentScript.dataset.panels);
  const valueOf = (line, point) => (line.hidden_by && point[line.hidden_by] !== null ? null : point[line.field]);
  const [DAY, AXIS_HEIGHT, LEAST_ZOOM] = [86400, 22, 60];
  const compact = new Intl.NumberFormat("en", { notation: "compact" });
  let charts = [], history, loadedAt = 0;

  // A canvas cannot read light-dark(), so the page resolves each colour for it.
  function colour(name) {
    plot.style.color = `var(--${name})`;
    return getComputedStyle(plot).color;
  }
  const faint = (name) => colour(name).replace(")", ", 0.1)");

  function element(name, ...children) {
    const made = document.createElement(name);
    made.append(...children);
    return made;
  }

  // The address says which range of time is shown, so that a pasted link shows the same.
  function askedRange() {
    const asked = [...new URLSearchParams(location.search)].filter(([name, value]) => value && ["range", "from", "to"].includes(name));
    return new URLSearchParams(asked.length ? asked : { range: "1h" });
  }

  function show(asked) {
    const address = new URL(location.href);
    for (const name of ["range", "from", "to"]) address.searchParams.delete(name);
    for (const [name, value] of Object.entries(asked)) address.searchParams.set(name, value);
    window.history.replaceState(null, "", address);
    load();
    if (box.closest(".of-type")) document.dispatchEvent(new CustomEvent("qdeck:range"));
  }

  function zoom(u) {
    const { left, width } = u.select;
    if (width < 4 || !u.cursor.event) return;
    const [from, to] = [left, left + width].map((x) => Math.round(u.posToVal(x, "x")));
    show({ from: Math.min(from, to - LEAST_ZOOM), to });
  }

  function runTime(seconds) {
    const [size, unit] = [[7200, 3600, "h"], [120, 60, "min"], [1, 1, "s"], [0, 0.001, "ms"]].find(([least]) => seconds >= least).slice(1);
    return `${Number((seconds / size).toPrecision(2))} ${unit}`;
  }

  function figure(line, point) {
    const value = valueOf(line, point);
    if (line.is_time) return value === null ? "none" : runTime(value);
    const bound = line.dotted_by && point[line.dotted_by];
    if (value === null) return bound && !point.backlog ? "none seen" : "?";
    return `${bound ? "≥ " : ""}${value.toLocaleString("en", { maximumFractionDigits: value < 10 ? 1 : 0 })}${line.unit}`;
  }

  function keyItem(line, point) {
    const swatch = element("i");
    swatch.style.color = `var(--${line.colour})`;
    swatch.style.borderTopStyle = line.style === "dashed" ? "dashed" : "solid";
    return element("span", swatch, `${line.label} `, element("b", point ? figure(line, point) : ""));
  }

  const isEverBound = (line) => history.points.some((point) => point[line.dotted_by] && valueOf(line, point) !== null);

  function describe(u) {
    const point = history.points[u.cursor.idx];
    const mark = point && history.marks.find(({ at }) => Math.abs(u.valToPos(at, "x") - u.cursor.left) < 6);
    const when = (at) => new Date(at * 1000).toLocaleString(undefined, { dateStyle: "short", timeStyle: "long" });
    let notes = ["Drag to zoom"];
    if (mark) notes = [when(mark.at), `${mark.kind === "alert" ? "Alert: " : ""}${mark.text}`];
    else if (point) notes = [when(point.at)];
    else {
      if (PANELS.some(({ lines }) => lines.some(isEverBound))) notes.push("Dotted: at least");
      if (box.dataset.sampleUntil > history.start) notes.push("Shaded: sample data");
    }
    legend.replaceChildren(...notes.map((note) => element("span", note)));
  }

  function shadeSampleData(u) {
    const until = u.valToPos(Number(box.dataset.sampleUntil), "x", true);
    u.ctx.fillStyle = colour("sunk");
    if (until > u.bbox.left) u.ctx.fillRect(u.bbox.left, u.bbox.top, Math.min(until - u.bbox.left, u.bbox.width), u.bbox.height);
  }

  // An alert is a triangle and an operation a square, each on a line through all panels.
  function drawMarks(u, headed) {
    const { ctx, bbox: { top, height } } = u;
    const size = 4 * devicePixelRatio;
    for (const { at, kind } of history.marks.filter(({ at }) => at >= history.start)) {
      const x = Math.round(u.valToPos(at, "x", true));
      ctx.fillStyle = colour(kind === "alert" ? "bad" : "muted");
      ctx.fillRect(x, top, 1, height);
      if (!headed) continue;
      if (kind === "alert") ctx.fill(new Path2D(`M${x},${top - size}l${size},${2 * size}h${-2 * size}z`));
      else ctx.fillRect(x - size + 1, top - size, 2 * size - 1, 2 * size - 1);
    }
  }

  // A line that may be a lower bound is drawn dotted, and then solid over that where it is exact.
  function strokes(line) {
    const { points } = history;
    const style = { stroke: colour(line.colour), width: line.style === "thick" ? 2.5 : 1.5, points: { show: points.length < 3, size: 4, fill: colour(line.colour) } };
    const values = points.map((point) => valueOf(line, point));
    // A value between two gaps has no line to stand on.
    const lone = [...values.keys()].filter((at) => values[at] !== null && (values[at - 1] ?? values[at + 1] ?? null) === null);
    if (lone.length) style.points.filter = () => lone;
    if (line.style === "dashed") style.dash = [6, 3];
    if (line.style === "filled") style.fill = faint(line.colour);
    if (!line.dotted_by) return [{ values, style }];
    const exact = values.map((value, at) => (points[at][line.dotted_by] ? null : value));
    return [{ values, style: { ...style, dash: [2, 3] } }, { values: exact, style }];
  }

  function timeLabels(u, times, axis, space, step) {
    const day = step >= DAY || history.end - history.start > 1.5 * DAY ? { month: "short", day: "numeric" } : {};
    const clock = step < DAY ? { hour: "2-digit", minute: "2-digit", second: step < 60 ? "2-digit" : undefined, hourCycle: "h23" } : {};
    return times.map((at) => new Date(at * 1000).toLocaleString(undefined, { ...day, ...clock }));
  }

  function drawPanel({ lines, area, key }, at, panels) {
    const { points, start } = history;
    const axis = { stroke: colour("muted"), font: "11px Inter, system-ui, sans-serif", ticks: { show: false } };
    const drawn = lines.flatMap(strokes);
    const isTime = lines[0]?.is_time;
    const tickLabel = (tick) => (isTime ? (tick ? runTime(tick) : "0") : tick % 1 ? "" : compact.format(tick));
    const label = (u) => {
      key.replaceChildren(...lines.map((line) => keyItem(line, points[u.cursor.idx] ?? points.at(-1))));
      if (at === 0) describe(u);
    };
    return new uPlot({
      width: area.clientWidth,
      height: area.clientHeight,
      padding: [8, 16, at === panels.length - 1 ? 0 : 6, 0],
      legend: { show: false },
      cursor: { y: false, drag: { x: true, setScale: false }, sync: { key: "chart" } },
      scales: {
        x: { range: [start, Math.max(history.end, points.at(-1)?.at ?? 0)] },
        y: { range: (u, low, high) => [0, Math.max(isTime ? 0.004 : 4, high * 1.1)] },
      },
      axes: [
        { ...axis, show: at === panels.length - 1, size: AXIS_HEIGHT, gap: 6, space: 90, grid: { show: false }, values: timeLabels },
        { ...axis, size: 52, space: 18, grid: { stroke: colour("line"), width: 1 }, values: (u, ticks) => ticks.map(tickLabel) },
      ],
      series: [{}, ...drawn.map(({ style }) => style)],
      hooks: { drawClear: [shadeSampleData], draw: [(u) => drawMarks(u, at === 0)], setCursor: [label], ready: [label], setSelect: [zoom] },
    }, [points.map((point) => point.at), ...drawn.map(({ values }) => values)], area);
  }

  function hasData(line) {
    return history.points.some((point) => (line.hidden_if_zero ? valueOf(line, point) : valueOf(line, point) !== null));
  }

  function draw() {
    if (!history || !plot.clientWidth) return;
    const panels = PANELS.map((panel) => ({ ...panel, lines: panel.lines.filter(hasData), area: element("div"), key: element("div") }))
      .filter(({ lines }, at) => lines.length || at === 0);
    for (const chart of charts) chart.destroy();
    plot.replaceChildren(...panels.map(({ weight, area, key }, at) => {
      const row = element("div", area, key);
      key.className = "key";
      row.style.flex = `${weight} 1 ${at === panels.length - 1 ? AXIS_HEIGHT : 0}px`;
      return row;
    }));
    charts = panels.map(drawPanel);
  }

  async function load() {
    const asked = askedRange();
    for (const button of ranges.children) button.ariaPressed = String(asked) === `range=${button.value}`;
    loadedAt = Date.now();
    const answer = await fetch(`${box.dataset.url}&${asked}`, { signal: AbortSignal.timeout(30000) }).catch(() => null);
    const fresh = await answer?.json().catch(() => null);
    if (String(asked) !== String(askedRange())) return;
    if (!fresh?.points) return legend.replaceChildren(answer?.status === 400 ? fresh.error : "The history cannot be read right now.");
    history = { marks: [], ...fresh };
    draw();
  }

  box.querySelector(".unfold").addEventListener("click", ({ target }) => (target.ariaExpanded = target.ariaExpanded !== "true"));
  ranges.addEventListener("click", ({ target }) => target.localName === "button" && show({ range: target.value }));
  document.addEventListener("qdeck:fresh", ({ detail: { changed } }) => {
    if (changed || (!plot.matches(":hover") && Date.now() - loadedAt > Math.min(history?.step ?? 0, 120) * 500)) load();
  });
  new ResizeObserver(draw).observe(plot);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
  load();
})();
