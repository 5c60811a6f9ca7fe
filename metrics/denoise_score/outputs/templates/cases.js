// The report's charts of scores, tied to its table of cases.
{
  const { means, courses, datasets } = JSON.parse(document.getElementById("scores").textContent);
  const root = document.getElementById("cases");
  const table = root && new DataTable(root);
  const count = means[0].length;
  const numberOf = (row) => Number(row.dataset.case);
  const rows = new Map(table?.rows.map((row) => [numberOf(row), row]));
  const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM, BINS] = [320, 180, 54, 272, 16, 148, 12];
  const bins = new Map(); // for each metric, the bin that the table is filtered to
  let chosen = table ? numberOf(table.rows[0]) : 0;

  function add(parent, tag, attributes, text) {
    const node = parent.appendChild(document.createElementNS(parent.namespaceURI, tag));
    for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
    if (text !== undefined) node.textContent = text;
    return node;
  }

  // About `most` round numbers between two ends.
  function ticks(low, high, most, least = 0) {
    const rough = Math.max((high - low) / most, least);
    const step = [1, 2, 5, 10].map((it) => it * 10 ** Math.floor(Math.log10(rough))).find((it) => it >= rough);
    const start = Math.ceil(low / step);
    return Array.from({ length: Math.floor(high / step) - start + 1 }, (_, at) => Number(((start + at) * step).toPrecision(10)));
  }

  // Clears a chart, and draws its axes for lines of values. Returns the way to place a value.
  // Without a `step`, the places along a line have no numbers.
  function axes(svg, lines, label, first, step) {
    svg.replaceChildren();
    svg.setAttribute("viewBox", `0 0 ${WIDTH} ${HEIGHT}`);
    const values = lines.flat().filter((it) => it !== null);
    const [least, most] = [Math.min, Math.max].map((pick) => values.reduce((a, b) => pick(a, b), values[0] ?? 0));
    const margin = 0.05 * (most - least) + 1e-4 * Math.abs(most) || 1;
    const [low, high, length] = [least - margin, most + margin, lines[0].length];
    const x = (at) => LEFT + ((at + 0.5) / length) * (RIGHT - LEFT);
    const y = (value) => BOTTOM - ((value - low) / (high - low)) * (BOTTOM - TOP);
    for (const tick of ticks(low, high, 6)) {
      add(svg, "path", { class: "grid", d: `M${LEFT} ${y(tick)}H${RIGHT}` });
      const text = tick && (Math.abs(tick) < 1e-3 || Math.abs(tick) >= 1e6) ? tick.toExponential() : tick;
      add(svg, "text", { x: LEFT - 4, y: y(tick) + 4, "text-anchor": "end" }, text);
    }
    for (const tick of step ? ticks(first, first + (length - 1) * step, 5, 1) : []) {
      add(svg, "text", { x: x((tick - first) / step), y: BOTTOM + 13, "text-anchor": "middle" }, tick);
    }
    add(svg, "text", { x: (LEFT + RIGHT) / 2, y: step ? HEIGHT - 4 : BOTTOM + 15, "text-anchor": "middle" }, label);
    return { x, y, values, bin: (value) => Math.floor(((value - low) / (high - low)) * BINS) };
  }

  // A histogram at the right edge, of all values and of those that are `active`.
  function histogram(svg, scale, active) {
    const tally = (values) => values.reduce((counts, it) => (counts[scale.bin(it)]++, counts), Array(BINS).fill(0));
    const [all, own] = [scale.values, active].map(tally);
    const [tall, room] = [(BOTTOM - TOP) / BINS, WIDTH - RIGHT - 8];
    all.forEach((total, bin) => {
      if (!total) return;
      const bar = add(svg, "g", { "data-bin": bin });
      const box = { x: RIGHT + 6, y: BOTTOM - (bin + 1) * tall, height: tall - 1 };
      add(bar, "title", {}, total);
      add(bar, "rect", { ...box, class: "reach", width: room });
      for (const [kind, size] of [["off", total], ["on", own[bin]]]) {
        add(bar, "rect", { ...box, class: kind, width: size && Math.max((room * size) / Math.max(...all), 1.5) });
      }
    });
  }

  const dots = (scale, values, keep = () => true) =>
    values.map((it, at) => (it !== null && keep(at) ? `M${scale.x(at).toFixed(1)} ${scale.y(it).toFixed(1)}h0` : "")).join("");

  function drawCases(svg, metric, passing) {
    const values = means[metric];
    const scale = (svg.scale = axes(svg, [values], "a dot for each case"));
    datasets.forEach(([first, name], at) => {
      if (at) add(svg, "path", { class: "grid", d: `M${scale.x(first - 0.5)} 4V${BOTTOM}` });
      const letters = Math.floor((scale.x(datasets[at + 1]?.[0] ?? count) - scale.x(first)) / 6.5);
      const text = name.length > letters ? `${name.slice(0, letters - 1)}…` : name;
      if (name && letters > 2) add(svg, "text", { x: scale.x(first - 0.5) + 3, y: 11 }, text);
    });
    const size = { "stroke-width": count > 1000 ? 2 : count > 100 ? 3.5 : 6 };
    add(svg, "path", { ...size, class: "dots off", d: dots(scale, values, (at) => !passing.has(at)) });
    add(svg, "path", { ...size, class: "dots on", d: dots(scale, values, (at) => passing.has(at)) });
    histogram(svg, scale, values.filter((it, at) => it !== null && passing.has(at)));
    add(svg, "circle", { class: "chosen", r: 6, cx: scale.x(chosen), cy: scale.y(values[chosen]) });
  }

  function drawCourse(svg, metric, { lines, axis, first, step }) {
    const scale = axes(svg, lines[metric], axis, first, step);
    lines[metric].forEach((values, channel) => {
      const colour = { style: `stroke: var(--series-${channel})` };
      const point = (it, at) => `${values[at - 1] == null ? "M" : "L"}${scale.x(at).toFixed(1)} ${scale.y(it).toFixed(1)}`;
      const line = values.map((it, at) => (it === null ? "" : point(it, at))).join("");
      if (axis !== "channel") add(svg, "path", { ...colour, class: "course", d: line });
      add(svg, "path", { ...colour, class: "dots", "stroke-width": values.length > 60 ? 1.5 : 5, d: dots(scale, values) });
      const key = { x: LEFT + 60 + 20 * channel, y: 11, style: `fill: var(--series-${channel}); font-weight: bold` };
      if (lines[metric].length > 1) add(svg, "text", key, channel);
    });
    if (lines[metric].length > 1) add(svg, "text", { x: LEFT, y: 11 }, "channel");
    histogram(svg, scale, scale.values);
  }

  const caseCharts = document.querySelectorAll("#by-case svg");
  function draw() {
    const passing = new Set(table?.passing.map(numberOf));
    caseCharts.forEach((svg, metric) => drawCases(svg, metric, passing));
    const section = document.getElementById("by-plane");
    if (!section) return;
    if (table) section.querySelector("bdi").textContent = rows.get(chosen).cells[0].textContent;
    section.querySelector(".charts").hidden = !courses[chosen];
    section.querySelector(".no-course").hidden = Boolean(courses[chosen]);
    if (courses[chosen]) section.querySelectorAll("svg").forEach((svg, metric) => drawCourse(svg, metric, courses[chosen]));
  }

  function choose(number) {
    rows.get(chosen).removeAttribute("aria-current");
    chosen = number;
    rows.get(chosen).setAttribute("aria-current", true);
    table.reveal(rows.get(chosen));
    draw();
  }

  caseCharts.forEach((svg, metric) => {
    const values = means[metric];
    svg.addEventListener("click", (event) => {
      const bar = event.target.closest("[data-bin]");
      if (bar) {
        const bin = Number(bar.dataset.bin);
        const isUndone = table.filters.has(metric) && bins.get(metric) === bin;
        bins.set(metric, bin);
        return table.filter(metric, isUndone ? null : (row) => svg.scale.bin(values[numberOf(row)]) === bin);
      }
      const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());
      const distance = (at) => Math.hypot(svg.scale.x(at) - x, svg.scale.y(values[at]) - y);
      choose([...values.keys()].reduce((best, at) => (distance(at) < distance(best) ? at : best)));
    });
    svg.addEventListener("keydown", (event) => {
      const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      if (by && !event.altKey) choose((chosen + by + count) % count);
    });
  });
  if (table) {
    root.addEventListener("update", draw);
    table.body.addEventListener("click", ({ target }) => target.closest("tr") && choose(numberOf(target.closest("tr"))));
    choose(chosen);
  } else draw();
}
