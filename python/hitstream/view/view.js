"use strict";
// Draws the scene of page.py in a parallel projection. Text reaches the page only through textContent.

const COLOURS = {
  tracks: "#1b4f72", fakes: "#e6194b", missed: "#009e73", hits: "#8a8a8a",
  layers: "#dcdcdc", vertices: "#ffb000", picked: "#000000",
};
// The turn about the y axis, and the tilt after it.
const VIEWS = { across: [0, 0], along: [Math.PI / 2, 0], oblique: [1.05, 0.3] };
const PICK_PIXELS = 8;
const CLICK_PIXELS = 4;
const RING_POINTS = 48;

const element = (id) => document.getElementById(id);
const floats = (text) => new Float32Array(Uint8Array.from(atob(text), (c) => c.charCodeAt(0)).buffer);
const scene = JSON.parse(element("scene").textContent);
const canvas = document.querySelector("canvas");
const panel = document.querySelector("aside");
const pen = canvas.getContext("2d");
const hits = floats(scene.hits);
const vertices = floats(scene.vertices);

// Each has its columns, its points, and the kind that a checkbox switches.
function curvesOf(table, kindOf) {
  if (!table) return [];
  const columns = Object.entries(table.columns).map(([name, text]) => [name, floats(text)]);
  const points = floats(table.paths);
  const size = columns[0][1].length;
  const step = points.length / size;
  return Array.from({ length: size }, (_, row) => ({
    ...Object.fromEntries(columns.map(([name, values]) => [name, values[row]])),
    particle: table.particles?.[row],
    kind: kindOf(table.particles?.[row]),
    points: points.subarray(row * step, (row + 1) * step),
  }));
}

const tracks = curvesOf(scene.tracks, (particle) => (particle === null ? "fakes" : "tracks"));
tracks.forEach((track, row) => { track.first = row === 0 ? 0 : tracks[row - 1].end; });
const curves = [...tracks, ...curvesOf(scene.missed, () => "missed")];
const rings = scene.layers.flatMap(([z0, z1, r0, r1]) => [[z0, r0], [z1, r1]]).map(([z, r]) =>
  Array.from({ length: RING_POINTS + 1 }, (_, i) => 2 * Math.PI * i / RING_POINTS)
    .flatMap((angle) => [r * Math.cos(angle), r * Math.sin(angle), z]));

const view = {};
let picked = null;
let drawIsDue = false;

function turnTo(name) {
  [view.turn, view.tilt] = VIEWS[name];
  const [radius, halfLength] = scene.extent;
  const along = halfLength * Math.sin(view.turn);
  view.reach = [1.05 * (radius * Math.cos(view.turn) + along), 1.05 * (radius + along * Math.sin(view.tilt))];
  Object.assign(view, { zoom: 1, x: 0, y: 0 });
}

// Returns a function that calls `visit(x, y, i)` with the pixel of each point.
function projection() {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  const scale = view.zoom * Math.min(width / view.reach[0], height / view.reach[1]) / 2;
  const [c, s, ct, st] = [Math.cos(view.turn), Math.sin(view.turn), Math.cos(view.tilt), Math.sin(view.tilt)];
  return (points, visit) => {
    for (let i = 0; i < points.length; i += 3) {
      const depth = points[i + 2] * c - points[i] * s;
      visit(width / 2 + view.x + scale * (points[i] * c + points[i + 2] * s),
        height / 2 + view.y - scale * (points[i + 1] * ct - depth * st), i / 3);
    }
  };
}

const passesCut = (curve) => curve.pt >= Number(element("cut").value);
const isShown = (curve) => passesCut(curve) && element(curve.kind).checked;
const pointOf = (hit) => hits.subarray(3 * hit, 3 * hit + 3);

function draw() {
  drawIsDue = false;
  const ratio = window.devicePixelRatio;
  [canvas.width, canvas.height] = [canvas.clientWidth * ratio, canvas.clientHeight * ratio];
  pen.scale(ratio, ratio);
  const project = projection();
  const stroke = (lines, colour, width) => {
    [pen.strokeStyle, pen.lineWidth] = [colour, width];
    for (const points of lines) {
      pen.beginPath();
      project(points, (x, y) => pen.lineTo(x, y));
      pen.stroke();
    }
  };
  const mark = (points, colour, size) => {
    pen.fillStyle = colour;
    project(points, (x, y) => pen.fillRect(x - size / 2, y - size / 2, size, size));
  };
  stroke(rings, COLOURS.layers, 1);
  pen.globalAlpha = picked ? 0.3 : 0.75;
  if (element("hits").checked) mark(hits, COLOURS.hits, 1.3);
  for (const kind of ["tracks", "fakes", "missed"]) {
    stroke(curves.filter((curve) => curve.kind === kind && isShown(curve)).map((curve) => curve.points), COLOURS[kind], 0.8);
  }
  pen.globalAlpha = 1;
  for (const z of vertices) mark([0, 0, z], COLOURS.vertices, 4);
  if (!picked) return;
  stroke([picked.points], COLOURS[picked.kind], 2.5);
  for (const hit of scene.trackHits.slice(picked.first ?? 0, picked.end ?? 0)) mark(pointOf(hit), COLOURS.picked, 6);
}

function update() {
  for (const kind of ["tracks", "fakes", "missed", "hits"]) {
    const count = kind === "hits" ? hits.length / 3 : curves.filter((c) => c.kind === kind && passesCut(c)).length;
    element(kind).nextElementSibling.textContent = count;
  }
  if (!drawIsDue) requestAnimationFrame(draw);
  drawIsDue = true;
}

function describe(curve) {
  const number = (value, variance) =>
    value.toPrecision(4) + (variance === undefined ? "" : ` ± ${Math.sqrt(variance).toPrecision(2)}`);
  const isTrack = curve.kind !== "missed";
  const rows = [
    ["pT (GeV)", number(curve.pt, isTrack ? curve.inv_pt_var * curve.pt ** 4 : undefined)],
    ["η", number(curve.eta)],
    ["φ", number(curve.phi, curve.phi_var)],
    ["tip (cm)", number(curve.tip, curve.tip_var)],
    ["zip (cm)", number(curve.zip, curve.zip_var)],
    ["charge", curve.charge],
  ];
  if (!isTrack) return [`Missed particle ${curve.particle}`, rows];
  rows.push(["χ² / ndof", number(curve.chi2)], ["vertex", curve.vertex < 0 ? "none" : curve.vertex]);
  if (curve.particle) rows.push(["particle", curve.particle], ["true pT (GeV)", number(curve.true_pt)]);
  for (let i = curve.first; i < curve.end; ++i) {
    rows.push([`hit ${scene.hitIds[i]}`, Array.from(pointOf(scene.trackHits[i]), (cm) => cm.toFixed(3)).join(", ")]);
  }
  return [`${curve.kind === "fakes" ? "Fake track" : "Track"} ${curve.track}`, rows];
}

function pick(curve) {
  picked = curve ?? null;
  panel.hidden = !picked;
  if (picked) {
    const [title, rows] = describe(picked);
    const table = document.createElement("table");
    for (const cells of rows) {
      const row = table.insertRow();
      for (const text of cells) row.insertCell().textContent = text;
    }
    panel.replaceChildren(Object.assign(document.createElement("h2"), { textContent: title }), table);
  }
  update();
}

function nearestTo(px, py) {
  const project = projection();
  let [best, least] = [null, PICK_PIXELS];
  for (const curve of curves.filter(isShown)) {
    let [ax, ay] = [0, 0];
    project(curve.points, (x, y, i) => {
      const [dx, dy] = [x - ax, y - ay];
      const along = Math.min(1, Math.max(0, ((px - ax) * dx + (py - ay) * dy) / (dx * dx + dy * dy || 1)));
      const distance = Math.hypot(ax + along * dx - px, ay + along * dy - py);
      if (i > 0 && distance < least) [best, least] = [curve, distance];
      [ax, ay] = [x, y];
    });
  }
  return best;
}

let drag = null;
canvas.addEventListener("pointerdown", (event) => {
  canvas.setPointerCapture(event.pointerId);
  drag = { x: event.offsetX, y: event.offsetY, moved: false };
});
canvas.addEventListener("pointermove", (event) => {
  if (!drag) return;
  const [dx, dy] = [event.offsetX - drag.x, event.offsetY - drag.y];
  if (!drag.moved && Math.hypot(dx, dy) < CLICK_PIXELS) return;
  drag = { x: event.offsetX, y: event.offsetY, moved: true };
  if (event.shiftKey) {
    [view.x, view.y] = [view.x + dx, view.y + dy];
  } else {
    [view.turn, view.tilt] = [view.turn + dx / 200, view.tilt + dy / 200];
  }
  update();
});
canvas.addEventListener("pointerup", (event) => {
  if (drag && !drag.moved) {
    pick(nearestTo(event.offsetX, event.offsetY));
    element("pick").value = picked?.track ?? "";
  }
  drag = null;
});
canvas.addEventListener("wheel", (event) => {
  event.preventDefault();
  // The point under the pointer stays there.
  const factor = Math.min(1e4, Math.max(0.2, view.zoom * (event.deltaY < 0 ? 1.25 : 0.8))) / view.zoom;
  const [x, y] = [event.offsetX - canvas.clientWidth / 2, event.offsetY - canvas.clientHeight / 2];
  Object.assign(view, { zoom: view.zoom * factor, x: x + (view.x - x) * factor, y: y + (view.y - y) * factor });
  update();
}, { passive: false });
element("pick").addEventListener("input", (event) => pick(tracks.find((t) => t.track === event.target.valueAsNumber)));
for (const id of ["cut", "tracks", "fakes", "missed", "hits"]) element(id).addEventListener("input", update);
for (const name of Object.keys(VIEWS)) element(name).addEventListener("click", () => { turnTo(name); update(); });
for (const label of document.querySelectorAll("[data-colour]")) label.style.borderColor = COLOURS[label.control.id];
for (const id of ["fakes", "missed"]) element(id).parentElement.hidden = !scene.missed;
turnTo("oblique");
new ResizeObserver(update).observe(canvas);
