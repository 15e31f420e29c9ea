// Every chart but the map and the trends.
"use strict";

const compact = (number) => number.toLocaleString("en", { notation: "compact" });
const hovering = (texts) => ({ hovertext: texts, hoverinfo: "text" });

figures.label_sizes = ({ names, documents }, width) => ({
  traces: [
    {
      type: "bar", orientation: "h", x: documents, y: [...names.keys()], marker: { color: BLUE },
      text: documents.map(count), textposition: "outside", cliponaxis: false, constraintext: "none",
      ...hovering(names.map(plain)),
    },
  ],
  layout: {
    margin: { r: 44 },
    bargap: 0.35,
    xaxis: { visible: false },
    yaxis: { ...nameAxis(names, 0.4 * width), range: [Math.max(names.length, 6) - 0.5, -0.5] },
  },
  leastHeight: 16 + 21 * names.length,
});

figures.lengths = ({ edges, documents }, width) => {
  const span = (low, high) => (high === low + 1 ? count(low) : `${count(low)}–${count(high - 1)}`);
  const every = Math.ceil((36 * edges.length) / (width - 70));
  const ticks = [...edges.keys()].filter((place) => place % every === 0);
  const bars = {
    type: "bar", x: documents.map((_, place) => place + 0.5), y: documents, width: 0.9, marker: { color: BLUE },
    ...hovering(documents.map((number, place) => `${span(edges[place], edges[place + 1])} words: ${plural(number, "document")}`)),
  };
  const xaxis = { tickvals: ticks, ticktext: ticks.map((place) => compact(edges[place])), tickangle: 0, range: [-0.3, edges.length - 0.7] };
  return {
    traces: [bars],
    layout: { xaxis: { ...xaxis, title: { text: "Known words in a document" } }, yaxis: { title: { text: "Documents" } } },
  };
};

figures.long_tail = ({ before, after }) => {
  const curve = (name, { rank, documents }, style) => ({
    name, x: rank, y: documents, mode: "lines", fill: "tozeroy", ...style,
    hovertemplate: "Rank %{x:,}: %{y:,} documents<extra></extra>",
  });
  return {
    traces: [
      curve("Tags as written", before, { line: { color: GREY, dash: "dot" }, fillcolor: "#a3abb533" }),
      curve("Labels kept", after, { line: { color: BLUE }, fillcolor: "#1268a833" }),
    ],
    layout: {
      showlegend: true,
      xaxis: { title: { text: "Labels, from the most to the least used" }, showgrid: false },
      yaxis: logAxis("Documents", [...before.documents, ...after.documents]),
    },
  };
};

/** The `most` labels with the largest counts off the diagonal, in their order. */
function busiest({ names, counts, totals }, most) {
  const traffic = names.map((_, own) => counts.reduce((sum, row, other) => sum + (other === own ? 0 : row[own] + counts[own][other]), 0));
  const kept = [...names.keys()].sort((a, b) => traffic[b] - traffic[a]).slice(0, most);
  const pick = (values) => values.filter((_, place) => kept.includes(place));
  return { names: pick(names), counts: pick(counts).map(pick), totals: pick(totals) };
}

/** A square of counts, shaded by each count's share of its row. A narrow screen gets fewer labels. */
function matrix(data, width, describeCell, titles = {}) {
  const size = width < 500 ? 10 : 12;
  const nameRoom = Math.min(0.38 * width, 190, Math.max(...data.names.map((name) => textWidth(name, size))) + 1);
  const margin = nameRoom + (titles.y ? 36 : 14);
  const { names, counts, totals } = busiest(data, Math.floor((width - margin - 4) / 17));
  const trimmed = names.length < data.names.length && `(${names.length} of the ${data.names.length} labels)`;
  const foot = [titles.x, trimmed].filter(Boolean);
  const bottom = nameRoom + 14 + 20 * foot.length;
  const cell = Math.min((width - margin - 4) / names.length, names.length > 15 ? 34 : 44);
  const side = cell * names.length;
  const axis = (title) => ({ ...nameAxis(names, nameRoom, size), title: { text: title, font: { size: size + 2 } }, automargin: false });
  const spare = (width - margin - side) / 2;
  const fits = (text) => textWidth(text, size - 2) < cell - 1;
  const cellText = (number) => [String(number), compact(number), ""].find(fits);
  const heatmap = {
    type: "heatmap", xgap: 1, ygap: 1, zmin: 0, zmax: 1, showscale: false,
    // The square root keeps small shares visible beside a strong diagonal.
    z: counts.map((row, y) => row.map((number) => Math.sqrt(number / Math.max(totals[y], 1)))),
    colorscale: SHADES,
    text: counts.map((row) => row.map((number) => (number ? cellText(number) : ""))),
    texttemplate: "%{text}", textfont: { size: size - 2, color: INK },
    ...hovering(counts.map((row, y) => row.map((number, x) => describeCell(plain(names[y]), plain(names[x]), number)))),
  };
  const layout = {
    height: side + bottom + 4,
    margin: { l: margin + spare, r: spare, t: 4, b: bottom },
    xaxis: { ...axis(foot.join("<br>")), tickangle: -90 },
    yaxis: { ...axis(titles.y), autorange: "reversed" },
  };
  return { traces: [heatmap], layout, leastHeight: layout.height };
}

figures.cooccurrence = (data, width) =>
  matrix(data, width, (row, column, number) => `${row}<br>with ${column}<br>${plural(number, "document")}`);

figures.confusion = (data, width) =>
  matrix(data, width, (row, column, number) => `Labelled ${row}<br>tagged ${column}<br>${plural(number, "document")}`, {
    x: "The model's tag",
    y: "The document's label",
  });

figures.f1_by_size = () => {
  const labels = report.labels.filter((label) => label.test && label.f1 !== null);
  const sizes = labels.map((label) => label.train);
  const crowded = labels.length > 150;
  const points = {
    x: sizes, y: labels.map((label) => label.f1), mode: "markers",
    marker: { color: BLUE, size: crowded ? 5 : 9, opacity: crowded ? 0.4 : 0.7 },
    ...hovering(labels.map((label) => `${plain(label.name)}<br>F1 ${decimal(label.f1)}, ${plural(label.train, "document")}`)),
  };
  // Among many points the trend is hard to see, so a line joins the means of eighths of them.
  const bySize = labels.toSorted((a, b) => a.train - b.train);
  const eighths = [...Array(8).keys()].map((part) => bySize.slice((part * bySize.length) / 8, ((part + 1) * bySize.length) / 8));
  const means = (key) => eighths.map((part) => part.reduce((sum, label) => sum + label[key], 0) / part.length);
  const trend = { name: "Mean", x: means("train"), y: means("f1"), mode: "lines", line: { color: INK }, hoverinfo: "skip" };
  return {
    traces: [{ ...points, showlegend: false }, ...(crowded ? [trend] : [])],
    layout: { showlegend: crowded, xaxis: logAxis("Training documents", sizes), yaxis: { title: { text: "F1" }, range: [-0.04, 1.04] } },
    onClick: ({ pointIndex }) => openLabel(labels[pointIndex]),
  };
};

const shareAxis = (text, range = [0, 1.02]) => ({ title: { text }, range, tickformat: ".0%" });
const asPercent = (share) => `${(100 * share).toFixed(1)}%`;

figures.precision_by_coverage = ({ score, precision, coverage }) => {
  const describe = (least, point) => `From a score of ${decimal(least)}<br>${asPercent(precision[point])} right, ${asPercent(coverage[point])} covered`;
  return {
    traces: [{ x: coverage, y: precision, mode: "lines", line: { color: BLUE }, ...hovering(score.map(describe)) }],
    layout: {
      xaxis: shareAxis("Documents with a tag"),
      yaxis: shareAxis("Tags that are right", [Math.max(0, Math.min(...precision) - 0.05), 1.01]),
    },
  };
};

figures.reliability = ({ score, right, tags }) => {
  const describe = (mean, band) => `Scores near ${decimal(mean)}<br>${asPercent(right[band])} of ${count(tags[band])} are right`;
  return {
    traces: [
      { x: [0, 1], y: [0, 1], mode: "lines", line: { color: GREY, dash: "dot" }, hoverinfo: "skip" },
      { x: score, y: right, mode: "lines+markers", line: { color: BLUE }, cliponaxis: false, ...hovering(score.map(describe)) },
    ],
    layout: { xaxis: { title: { text: "Score" }, range: [0, 1.02] }, yaxis: shareAxis("Right") },
  };
};

figures.trace = ({ sweeps, values }) => ({
  traces: [{ x: sweeps, y: values, mode: "lines", line: { color: BLUE }, hovertemplate: "Sweep %{x}: %{y:.4f}<extra></extra>" }],
  layout: { xaxis: { title: { text: "Sweep" }, showgrid: false }, yaxis: { title: { text: "Log-likelihood per word" } } },
});

figures.history = ({ versions, series }) => ({
  traces: series.map(({ name, values }, index) => {
    const color = COLOURS[index];
    const symbol = ["circle", "square", "diamond", "triangle-up"][index];
    return { name, x: versions, y: values, mode: "lines+markers", line: { color }, marker: { color, symbol, size: 8 }, yhoverformat: ".3f" };
  }),
  layout: {
    showlegend: true,
    hovermode: "x unified",
    xaxis: { title: { text: "Version" }, dtick: Math.ceil((versions.at(-1) - versions[0]) / 8), showgrid: false },
  },
});
