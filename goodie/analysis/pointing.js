// Picks out a line of a figure. The figure is an image, and pointing.py says where its lines are.
const NEAR = 14;  // how far from a line the pointer may be, in the image's pixels
const LABEL_WIDTH = 62;
const readout = Object.assign(document.createElement("div"), { className: "readout", role: "status" });
document.body.append(readout);

function draw(parent, tag, attributes, text = "") {
  const shape = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, value);
  shape.textContent = text;
  return parent.appendChild(shape);
}

function distance([x, y], [x0, y0], [x1, y1]) {
  const [dx, dy] = [x1 - x0, y1 - y0];
  const along = Math.min(1, Math.max(0, ((x - x0) * dx + (y - y0) * dy) / (dx * dx + dy * dy) || 0));
  return Math.hypot(x - x0 - along * dx, y - y0 - along * dy);
}

function nearest(panels, point) {
  let [best, least] = [null, NEAR];
  for (const [name, { points }] of panels.flatMap((panel) => Object.entries(panel.lines))) {
    const apart = Math.min(...points.map((end, i) => distance(point, points[Math.max(0, i - 1)], end)));
    if (apart < least) [best, least] = [name, apart];
  }
  return best;
}

function pickOut(svg, { box: [x, y, width, height], lines }, name) {
  draw(svg, "rect", { x, y, width, height, fill: "white", opacity: 0.8 });
  if (!Object.hasOwn(lines, name)) return;
  const { colour, points, values } = lines[name];
  draw(svg, "polyline", { points: points.join(" "), fill: "none", stroke: colour, "stroke-width": 5 });
  let last = -Infinity;
  points.forEach(([cx, cy], i) => {
    draw(svg, "circle", { cx, cy, r: 6, fill: colour });
    const crowdsTheEnd = i < points.length - 1 && points.at(-1)[0] - cx < LABEL_WIDTH;
    if (!values[i] || cx - last < LABEL_WIDTH || crowdsTheEnd) return;
    draw(svg, "text", { x: cx, y: cy - y < 36 ? cy + 28 : cy - 14 }, values[i][1].split(" ")[0]);
    last = cx;
  });
}

function valuesOf(panels, name) {
  const rows = panels.filter((panel) => Object.hasOwn(panel.lines, name));
  const rates = [...new Set(rows.flatMap((row) => row.lines[name].values.map(([rate]) => rate)))];
  rates.sort((a, b) => a - b);
  const table = document.createElement("table");
  const head = table.createTHead().insertRow();
  const titles = rates.map((rate, i) => (isNaN(rate) ? "" : `${rate}%${i ? "" : " observed"}`));
  for (const text of [name, ...titles]) {
    head.appendChild(document.createElement("th")).textContent = text;
  }
  for (const row of rows) {
    const [cells, values] = [table.createTBody().insertRow(), new Map(row.lines[name].values)];
    for (const text of [row.title, ...rates.map((rate) => values.get(rate) ?? "")]) {
      cells.insertCell().textContent = text;
    }
  }
  return table;
}

function attach(picture) {
  const { size: [width, height], names, panels } = JSON.parse(picture.dataset.lines);
  const svg = draw(picture, "svg", { viewBox: `0 0 ${width} ${height}`, "aria-hidden": true });
  const buttons = new Map();
  let [shown, kept] = [null, null];

  function show(name) {
    name ??= kept;
    readout.classList.toggle("kept", name !== null && name === kept);
    if (name === shown) return;
    shown = name;
    svg.replaceChildren();
    readout.replaceChildren(...(name === null ? [] : [valuesOf(panels, name)]));
    if (name !== null) for (const panel of panels) pickOut(svg, panel, name);
    for (const [one, button] of buttons) button.classList.toggle("picked", one === name);
  }

  function keep(name) {
    kept = name === kept ? null : name;
    for (const [one, button] of buttons) button.ariaPressed = one === kept;
    show(kept);
  }

  function under(event) {
    const { left, top, width: onScreen } = svg.getBoundingClientRect();
    const scale = width / onScreen;
    return nearest(panels, [(event.clientX - left) * scale, (event.clientY - top) * scale]);
  }

  for (const [name, [x, y, w, h]] of names) {
    const button = Object.assign(document.createElement("button"), { textContent: name, ariaPressed: false });
    const share = (part, whole) => `${(100 * part) / whole}%`;
    Object.assign(button.style, {
      left: share(x - 4, width), top: share(y - 2, height), width: share(w + 8, width), height: share(h + 4, height),
    });
    button.onpointerenter = button.onfocus = () => show(name);
    button.onblur = () => show(null);
    button.onclick = () => keep(name);
    buttons.set(name, picture.appendChild(button));
  }
  svg.onpointermove = (event) => show(under(event));
  svg.onclick = (event) => keep(under(event));
  picture.onpointerleave = () => show(null);
  addEventListener("keydown", (event) => event.key === "Escape" && keep(null));
  // The values would otherwise stay on the screen without their figure.
  new IntersectionObserver(([{ isIntersecting }]) => isIntersecting || keep(null)).observe(picture);
}

document.querySelectorAll("[data-lines]").forEach(attach);
