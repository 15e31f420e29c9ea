// The map of topics. It works in pixels, so that it can tell which names have room.
"use strict";

const MAP_FONT_SIZE = 12;

figures.topic_map = (everyPlace, width, height) => {
  const places = everyPlace.slice(0, (width * height) / 4000); // The largest come first.
  const largest = Math.max(...places.map(({ topic }) => report.topics[topic].share)) || 1;
  const room = Math.sqrt((width * height) / places.length);
  const widest = Math.min(22, room / 4);
  const [padX, padY] = [Math.max(30, 0.07 * width), Math.min(60, room / 2)];
  const points = places.map(({ topic, label, x, y, family }) => ({
    name: report.topics[topic].name,
    words: topWords([topic], 3),
    entry: label < 0 ? backgroundEntry : report.labels[label],
    colour: label < 0 ? GREY : COLOURS[family],
    x: padX + x * (width - 2 * padX),
    y: padY + y * (height - 2 * padY),
    radius: Math.max(3.5, widest * Math.sqrt(report.topics[topic].share / largest)),
  }));
  spreadOut(points, room / 3, width, height);
  // Lines to the nearest topic, but for the long ones, which would only cross the map.
  const pairs = places.map(({ neighbour }, place) => [points[place], points[neighbour]]).filter(([a, b]) => b && distance(a, b) < 1.6 * room);
  const ends = (axis) => pairs.flatMap(([a, b]) => [a[axis], b[axis], null]);
  const links = { x: ends("x"), y: ends("y"), mode: "lines", line: { color: "#dfe3e8", width: 1 }, hoverinfo: "skip" };
  const markers = {
    x: points.map((point) => point.x), y: points.map((point) => point.y), mode: "markers",
    marker: {
      size: points.map((point) => 2 * point.radius), opacity: 0.9, line: { color: "#fff", width: 1 },
      color: points.map((point) => point.colour),
      symbol: points.map((point) => (point.entry === backgroundEntry ? "diamond" : "circle")),
    },
    ...hovering(points.map((point) => `<b>${plain(point.name)}</b><br>${plain(point.words)}`)),
  };
  return {
    traces: [links, markers],
    layout: {
      margin: { l: 0, r: 0, t: 0, b: 0 },
      xaxis: { visible: false, range: [0, width] },
      yaxis: { visible: false, range: [0, height] },
      annotations: placeNames(points, width, height, room > 140),
    },
    onClick: ({ pointIndex }) => openLabel(points[pointIndex].entry),
  };
};

const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);

/** Nudge markers apart until `gap` pixels lie between them, which leaves room for names. */
function spreadOut(points, gap, width, height) {
  const within = (value, margin, size) => Math.min(Math.max(value, margin), size - margin);
  for (let round = 0; round < 20; round++) {
    for (const a of points) {
      for (const b of points) {
        const apart = distance(a, b);
        const push = apart && Math.max(0, a.radius + b.radius + gap - apart) / (2 * apart);
        a.x = within(a.x + push * (a.x - b.x), a.radius + 2, width);
        a.y = within(a.y + push * (a.y - b.y), a.radius + 18, height);
      }
    }
  }
}

/** Name the points, largest first, wherever a name covers no marker and no other name. */
function placeNames(points, width, height, withWords) {
  const taken = points.map(({ x, y, radius }) => ({ x, y, halfWidth: radius, halfHeight: radius }));
  const overlap = (a, b) => Math.abs(a.x - b.x) < a.halfWidth + b.halfWidth && Math.abs(a.y - b.y) < a.halfHeight + b.halfHeight;
  const room = Math.min(180, 0.4 * width);

  function findSpot({ x, y, radius }, lines) {
    const halfWidth = Math.min(room, Math.max(...lines.map((line) => textWidth(line, MAP_FONT_SIZE)))) / 2 + 3;
    const halfHeight = 7.5 * lines.length;
    const [across, up] = [radius + halfWidth + 1, radius + halfHeight + 1];
    const centred = Math.min(Math.max(x, halfWidth), width - halfWidth);
    return [[centred, y - up], [centred, y + up], [x + across, y], [x - across, y]]
      .map(([x, y]) => ({ x, y, halfWidth, halfHeight, lines }))
      .filter(({ x, y }) => x >= halfWidth && x <= width - halfWidth && y >= halfHeight && y <= height - halfHeight)
      .find((box) => !taken.some((other) => overlap(box, other)));
  }

  const names = [];
  for (const point of points) {
    const spot = (withWords && findSpot(point, [point.name, point.words])) || findSpot(point, [point.name]);
    if (!spot) continue;
    taken.push(spot);
    const [name, words] = spot.lines.map((line) => shorten(line, room, MAP_FONT_SIZE));
    const text = words ? `${name}<br><span style="color:#5a6573;font-size:11px">${words}</span>` : name;
    names.push({ x: spot.x, y: spot.y, text, showarrow: false, font: { size: MAP_FONT_SIZE, color: INK } });
    if (names.length === 80) break; // More would be clutter, and slow to draw.
  }
  return names;
}
