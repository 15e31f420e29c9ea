// Every chart but the map.
"use strict";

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
    height: 16 + 21 * Math.max(names.length, 3),
    margin: { r: 44 },
    bargap: 0.35,
    xaxis: { visible: false },
    yaxis: { ...nameAxis(names, 0.4 * width), range: [names.length - 0.5, -0.5] },
  },
});

figures.lengths = ({ bins, documents }) => ({
  traces: [
    {
      type: "bar", x: [...bins.keys()], y: documents, marker: { color: BLUE },
      ...hovering(bins.map((bin, index) => `${bin} words: ${plural(documents[index], "document")}`)),
    },
  ],
  layout: {
    bargap: 0.12,
    xaxis: { ...nameAxis(bins, 120, 11), title: { text: "Known words in a document" } },
    yaxis: { title: { text: "Documents" } },
  },
});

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

/** A square of counts, shaded by each count's share of its row. */
function matrix({ names, counts, totals }, width, describeCell, titles = {}) {
  const size = width < 500 ? 10 : 12;
  const nameRoom = Math.min(0.3 * width, 190, Math.max(...names.map((name) => textWidth(name, size))) + 1);
  const margin = nameRoom + (titles.x ? 34 : 12);
  const cell = Math.min((width - margin - 4) / names.length, 44);
  const side = cell * names.length;
  const longest = String(Math.max(...counts.flat())).length;
  const axis = (title) => ({ ...nameAxis(names, nameRoom, size), title: { text: title }, automargin: false });
  const spare = (width - margin - side) / 2;
  const heatmap = {
    type: "heatmap", xgap: 1, ygap: 1, zmin: 0, zmax: 1, showscale: false,
    // The square root keeps small shares visible beside a strong diagonal.
    z: counts.map((row, y) => row.map((number) => Math.sqrt(number / Math.max(totals[y], 1)))),
    colorscale: [[0, "#f6f8fa"], [0.5, "#9cc5e4"], [1, "#0b4f84"]],
    text: counts.map((row) => row.map((number) => (number && cell > 6 * longest + 3 ? String(number) : ""))),
    texttemplate: "%{text}", textfont: { size: 10 },
    ...hovering(counts.map((row, y) => row.map((number, x) => describeCell(plain(names[y]), plain(names[x]), number)))),
  };
  const layout = {
    height: side + margin + 4,
    margin: { l: margin + spare, r: spare, t: 4, b: margin },
    xaxis: { ...axis(titles.x), tickangle: -90 },
    yaxis: { ...axis(titles.y), autorange: "reversed" },
  };
  return { traces: [heatmap], layout };
}

figures.together = (data, width) =>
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
  return {
    traces: [points],
    layout: { xaxis: logAxis("Training documents", sizes), yaxis: { title: { text: "F1" }, range: [-0.04, 1.04] } },
    onClick: ({ pointIndex }) => openLabel(labels[pointIndex]),
  };
};

figures.trace = ({ sweeps, values }) => ({
  traces: [{ x: sweeps, y: values, mode: "lines", line: { color: BLUE }, hovertemplate: "Sweep %{x}: %{y:.4f}<extra></extra>" }],
  layout: { xaxis: { title: { text: "Sweep" }, showgrid: false }, yaxis: { title: { text: "Log-likelihood per word" } } },
});

figures.history = ({ versions, series }) => ({
  traces: series.map(({ name, values }, index) => {
    const color = [BLUE, ORANGE, GREEN, PINK][index];
    const symbol = ["circle", "square", "diamond", "triangle-up"][index];
    return { name, x: versions, y: values, mode: "lines+markers", line: { color }, marker: { color, symbol, size: 8 }, yhoverformat: ".3f" };
  }),
  layout: {
    showlegend: true,
    hovermode: "x unified",
    xaxis: { title: { text: "Version" }, dtick: Math.ceil((versions.at(-1) - versions[0]) / 8), showgrid: false },
  },
});
