// Draws the graphs again at the window's width, with zoom, search and tooltips.
// Names only ever become text nodes.
"use strict";
(() => {
  const SVG = "http://www.w3.org/2000/svg", HTML = "http://www.w3.org/1999/xhtml";
  const TIP_WIDTH = 560;
  const svg = document.currentScript.ownerSVGElement;
  const [canvas, header, data] = ["graphs", "header", "data"].map((id) => svg.getElementById(id));
  const { graphs, names, shortNames, colours } = JSON.parse(data.textContent);
  const size = Object.fromEntries(Object.entries(svg.dataset).map(([key, value]) => [key, +value]));
  if (graphs.length === 0) return;

  function add(parent, space, tag, attributes = {}, text = "") {
    const element = parent.appendChild(document.createElementNS(space, tag));
    for (const key in attributes) element.setAttribute(key, attributes[key]);
    element.textContent = text;
    return element;
  }

  // Frames come callers first. `end` is the index after a frame's last callee.
  for (const graph of graphs) {
    Object.assign(graph, { start: [], end: [], parent: [], focus: 0, rows: 0 });
    const path = [], starts = [0];
    graph.depth.forEach((depth, index) => {
      while (path.length > depth) graph.end[path.pop()] = index;
      graph.parent.push(path[depth - 1]);
      graph.end.push(graph.depth.length);
      graph.start.push(starts[depth]);
      starts[depth + 1] = starts[depth];
      starts[depth] += graph.total[index];
      path.push(index);
    });
  }

  const bar = add(header, SVG, "foreignObject", { x: -size.margin, y: 4, width: "100%", height: 30 });
  const controls = add(bar, HTML, "div", { id: "controls" });
  const matched = add(controls, HTML, "span", { id: "matched" });
  const reset = add(controls, HTML, "button", { id: "reset" }, "Reset zoom");
  const search = add(controls, HTML, "input", {
    id: "search", type: "search", placeholder: "Search  /", "aria-label": "Search",
  });
  const tipBox = add(svg, SVG, "foreignObject", {
    width: TIP_WIDTH, height: 1, overflow: "visible", "pointer-events": "none", visibility: "hidden",
  });
  const tip = add(tipBox, HTML, "div", { id: "tip" });
  const frameOf = new WeakMap();
  let matches = null;

  const counted = (number, noun) => `${number.toLocaleString("en-US")} ${noun}${number === 1 ? "" : "s"}`;
  const share = (part, whole) => (100 * part) / (whole || 1);
  const percent = (part, whole) => `${share(part, whole).toFixed(2)}%`;

  function amount(graph, period) {
    if (graph.unit) return `${period.toLocaleString("en-US")} ${graph.unit}`;
    if (!graph.isTime) return counted(period, "event");
    const unit = [[1e9, "s"], [1e6, "ms"], [1e3, "µs"]].find(([scale]) => period >= scale);
    return unit ? `${(period / unit[0]).toFixed(2)} ${unit[1]}` : `${period} ns`;
  }

  function fitted(name, room) {
    const [short, last] = shortNames[name] || [names[name], names[name]];
    const whole = [names[name], short, last].find((text) => text.length <= room);
    return whole ?? (room < 3 ? "" : `${[...last].slice(0, room - 1).join("")}…`);
  }

  function visibleFrames(graph, width) {
    const { focus, total, start, end } = graph, scale = width / (total[focus] || 1), frames = [];
    for (let index = graph.parent[focus]; index !== undefined; index = graph.parent[index]) {
      frames.push({ index, x: 0, width, isCaller: true });
    }
    for (let index = focus; index < end[focus]; ) {
      const frame = { index, x: (start[index] - start[focus]) * scale, width: total[index] * scale };
      const isVisible = frame.width >= size.narrowest;
      if (isVisible) frames.push(frame);
      index = isVisible ? index + 1 : end[index];
    }
    return frames;
  }

  // Thin spires are cut off. Zooming in on one makes it wide, and shows the rest.
  function rowsFor(graph, frames) {
    const widths = [];
    for (const { index, width } of frames) {
      widths[graph.depth[index]] = (widths[graph.depth[index]] ?? 0) + width;
    }
    const cut = widths.findIndex((width, row) => row >= size.lowRows && width < size.spire);
    return cut < 0 ? widths.length : cut;
  }

  function drawFrame(parent, graph, bottom, { index, x, width, isCaller }) {
    const name = graph.name[index], y = bottom - (graph.depth[index] + 1) * size.row;
    const kinds = `frame${isCaller ? " caller" : ""}${matches?.[name] ? " match" : ""}`;
    const group = add(parent, SVG, "g", { class: kinds, "aria-label": names[name] });
    const fill = colours[graph.colour[index]];
    add(group, SVG, "rect", { x: size.margin + x, y, width, height: size.row, rx: 2, fill });
    const label = fitted(name, Math.floor((width - 2 * size.padding) / size.character));
    if (label) add(group, SVG, "text", { x: size.margin + x + size.padding, y: y + size.row - 5 }, label);
    frameOf.set(group, { graph, index });
  }

  function draw() {
    const width = svg.getBoundingClientRect().width - 2 * size.margin;
    const drawing = document.createDocumentFragment();
    let top = size.header;
    for (const graph of graphs) {
      const frames = visibleFrames(graph, width);
      // It never shrinks, so that a frame stays in its row.
      graph.rows = Math.max(graph.rows, rowsFor(graph, frames));
      add(drawing, SVG, "text", { class: "heading", x: size.margin, y: top + size.row }, graph.heading);
      graph.bottom = top + size.heading + graph.rows * size.row;
      for (const frame of frames) {
        if (graph.depth[frame.index] < graph.rows) drawFrame(drawing, graph, graph.bottom, frame);
      }
      top = graph.bottom + size.margin;
    }
    canvas.replaceChildren(drawing);
    canvas.classList.toggle("searching", matches !== null);
    svg.setAttribute("height", top + size.margin);
    reset.hidden = graphs.every((graph) => graph.focus === 0);
    matched.textContent = matches ? `Matched: ${graphs.map(matchedShare).join(", ")}` : "";
    tipBox.setAttribute("visibility", "hidden");
  }

  // A match inside a match counts once.
  function matchedShare(graph) {
    let sum = 0;
    for (let index = 1; index < graph.name.length; ) {
      const isMatch = matches[graph.name[index]];
      if (isMatch) sum += graph.total[index];
      index = isMatch ? graph.end[index] : index + 1;
    }
    return (graph.isPruned ? "≥ " : "") + percent(sum, graph.total[0]);
  }

  // The text as it is, or as a regular expression. Case matters once there is a capital.
  function findMatches() {
    const text = search.value, isExact = text !== text.toLowerCase();
    let pattern = null;
    try {
      pattern = new RegExp(text, isExact ? "" : "i");
    } catch {
      // Half-typed, or a name such as `operator(`.
    }
    const test = (name) => (isExact ? name : name.toLowerCase()).includes(text) || pattern?.test(name);
    matches = text ? names.map((name, index) => index !== graphs[0].name[0] && test(name)) : null;
  }

  function describe(graph, index) {
    const line = (label, period, samples) =>
      `${label}: ${percent(period, graph.total[0])} · ${amount(graph, period)} · ${counted(samples, "sample")}`;
    const lines = [
      names[graph.name[index]] + (graph.inlined[index] ? " (inlined)" : ""),
      line("Total", graph.total[index], graph.samples[index]),
      line("Self", graph.self[index], graph.selfSamples[index]),
    ];
    if (graph.before) {
      const [before, whole] = [graph.before[index], graph.before[0]];
      const change = share(graph.total[index], graph.total[0]) - share(before, whole);
      const points = `${change < 0 ? "" : "+"}${change.toFixed(2)} points`;
      lines.push(`Baseline: ${percent(before, whole)} · ${amount(graph, before)} · ${points}`);
    }
    return lines;
  }

  // The address holds the view, so that a link or a reload brings it back.
  function remember() {
    const state = new URLSearchParams();
    if (graphs.some((graph) => graph.focus)) state.set("zoom", graphs.map((it) => it.focus).join("-"));
    if (search.value) state.set("search", search.value);
    try {
      history.replaceState(null, "", `#${state}`);
    } catch {
      // A sandboxed frame may not.
    }
  }

  function recall() {
    const state = new URLSearchParams(location.hash.slice(1));
    const zoom = (state.get("zoom") ?? "").split("-").map(Number);
    graphs.forEach((graph, index) => (graph.focus = zoom[index] in graph.name ? zoom[index] : 0));
    search.value = state.get("search") ?? "";
    findMatches();
    draw();
  }

  function update() {
    findMatches();
    draw();
    remember();
  }

  function zoomOut() {
    for (const graph of graphs) graph.focus = 0;
    update();
  }

  const frameAt = (event) => frameOf.get(event.target.closest(".frame"));

  canvas.addEventListener("click", (event) => {
    const frame = frameAt(event);
    if (!frame) return;
    const bottom = frame.graph.bottom;
    frame.graph.focus = frame.index;
    update();
    scrollBy(0, frame.graph.bottom - bottom);
  });
  svg.addEventListener("mousemove", (event) => {
    const frame = frameAt(event);
    tipBox.setAttribute("visibility", frame ? "visible" : "hidden");
    if (!frame) return;
    tip.replaceChildren();
    for (const line of describe(frame.graph, frame.index)) add(tip, HTML, "div", {}, line);
    const page = svg.getBoundingClientRect(), box = tip.getBoundingClientRect();
    const fitsBelow = event.clientY + 20 + box.height < Math.min(innerHeight, page.bottom);
    tipBox.setAttribute("x", Math.max(0, Math.min(event.clientX - page.left + 12, page.width - box.width - 4)));
    tipBox.setAttribute("y", event.clientY - page.top + (fitsBelow ? 20 : -10 - box.height));
  });
  svg.addEventListener("mouseleave", () => tipBox.setAttribute("visibility", "hidden"));
  reset.addEventListener("click", zoomOut);
  search.addEventListener("input", update);
  addEventListener("keydown", (event) => {
    const isFind = event.key === "f" && (event.ctrlKey || event.metaKey);
    if (isFind || (event.key === "/" && event.target !== search)) {
      event.preventDefault();
      search.focus();
      search.select();
    } else if (event.key === "Escape" && search.value) {
      search.value = "";
      update();
    } else if (event.key === "Escape") {
      zoomOut();
    }
  });
  addEventListener("scroll", () => header.setAttribute("transform", `translate(0 ${scrollY})`));
  addEventListener("resize", draw);
  addEventListener("hashchange", recall);

  svg.removeAttribute("viewBox");
  svg.setAttribute("width", "100%");
  recall();
  // Start at the first graph's base, if the window is too low for it.
  addEventListener("load", () => scrollTo(0, graphs[0].bottom + size.margin - innerHeight));
})();
