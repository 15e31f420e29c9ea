// The map of topics. It works in pixels, so that it can tell which names have room.
"use strict";

const MAP_FONT_SIZE = 12;

figures.topic_map = (places, width, height) => {
  const largest = Math.max(...places.map(({ topic }) => report.topics[topic].share)) || 1;
  const widest = Math.min(20, Math.sqrt((width * height) / places.length) / 4);
  const [padX, padY] = [Math.max(30, 0.07 * width), 40];
  const points = places.map(({ topic, label, x, y }) => ({
    topic: report.topics[topic],
    entry: label < 0 ? backgroundEntry : report.labels[label],
    x: padX + x * (width - 2 * padX),
    y: padY + y * (height - 2 * padY),
    radius: Math.max(3, widest * Math.sqrt(report.topics[topic].share / largest)),
  }));
  const isBackground = (point) => point.entry === backgroundEntry;
  const topWords = ({ topic }) => topic.words.slice(0, 4).map((word) => report.words[word]).join(", ");
  const markers = {
    x: points.map((point) => point.x), y: points.map((point) => point.y), mode: "markers",
    marker: {
      size: points.map((point) => 2 * point.radius), opacity: 0.6, line: { color: "#fff", width: 1 },
      color: points.map((point) => (isBackground(point) ? ORANGE : BLUE)),
      symbol: points.map((point) => (isBackground(point) ? "diamond" : "circle")),
    },
    ...hovering(points.map((point) => `<b>${plain(point.topic.name)}</b><br>${plain(topWords(point))}`)),
  };
  return {
    traces: [markers],
    layout: {
      margin: { l: 0, r: 0, t: 0, b: 0 },
      xaxis: { visible: false, range: [0, width] },
      yaxis: { visible: false, range: [0, height] },
      annotations: placeNames(points, width),
    },
    onClick: ({ pointIndex }) => openLabel(points[pointIndex].entry),
  };
};

/** Name the points, largest first, wherever a name covers no marker and no other name. */
function placeNames(points, width) {
  const taken = points.map(({ x, y, radius }) => ({ x, y, halfWidth: radius, halfHeight: radius }));
  const overlap = (a, b) => Math.abs(a.x - b.x) < a.halfWidth + b.halfWidth && Math.abs(a.y - b.y) < a.halfHeight + b.halfHeight;
  const room = Math.min(180, 0.4 * width);
  const names = [];
  for (const { topic, x, y, radius } of points) {
    const [halfWidth, halfHeight] = [Math.min(room, textWidth(topic.name, MAP_FONT_SIZE)) / 2 + 3, 7];
    const [across, up] = [radius + halfWidth + 1, radius + halfHeight + 1];
    const centred = Math.min(Math.max(x, halfWidth), width - halfWidth);
    const spot = [[centred, y - up], [centred, y + up], [x + across, y], [x - across, y]]
      .map(([x, y]) => ({ x, y, halfWidth, halfHeight }))
      .find((box) => box.x >= halfWidth && box.x <= width - halfWidth && !taken.some((other) => overlap(box, other)));
    if (!spot) continue;
    taken.push(spot);
    const text = shorten(topic.name, room, MAP_FONT_SIZE);
    names.push({ x: spot.x, y: spot.y, text, showarrow: false, font: { size: MAP_FONT_SIZE, color: INK } });
    if (names.length === 70) break; // More would be clutter, and slow to draw.
  }
  return names;
}
