// Shares over time, and by group.
"use strict";

function describeShare({ groups, documents }, { name, share, low, high }, place) {
  const interval = low[place] < high[place] ? ` (${asPercent(low[place])} to ${asPercent(high[place])})` : "";
  return `${plain(name)}<br>${plain(groups[place])}: ${asPercent(share[place])}${interval} of ${plural(documents[place], "document")}`;
}

/** A period's first day, so that periods without documents leave a gap. */
const startOf = (period) => period.replace(/Q(\d)/, (_, quarter) => String(3 * quarter - 2).padStart(2, "0"));

figures.over_time = (data, width) => {
  const x = data.groups.map(startOf);
  const traces = data.series.flatMap((series, index) => {
    const [color, legendgroup] = [COLOURS[index], String(index)];
    const band = {
      x: [...x, ...x.toReversed()], y: [...series.high, ...series.low.toReversed()], legendgroup, showlegend: false,
      mode: "lines", line: { width: 0 }, fill: "toself", fillcolor: `${color}22`, hoverinfo: "skip",
    };
    const symbol = ["circle", "square", "diamond", "triangle-up", "x", "star"][index];
    const line = {
      x, y: series.share, legendgroup, name: shorten(series.name, Math.min(300, width - 110), 12),
      mode: "lines+markers", line: { color }, marker: { symbol, size: x.length > 40 ? 4 : 7 },
      ...hovering(x.map((_, place) => describeShare(data, series, place))),
    };
    return [band, line];
  });
  const every = Math.ceil((90 * x.length) / width);
  const spaced = (values) => values.filter((_, place) => place % every === 0);
  const layout = {
    showlegend: true,
    xaxis: { type: "date", tickvals: spaced(x), ticktext: spaced(data.groups), showgrid: false },
    yaxis: { title: { text: "Share of documents" }, tickformat: ".1~%", rangemode: "tozero" },
  };
  return { traces, layout, leastHeight: 380 };
};

figures.by_group = (data, width) => {
  const heatmap = {
    type: "heatmap", xgap: 1, ygap: 1, zmin: 0, showscale: false, colorscale: SHADES,
    z: data.series.map((series) => series.share),
    texttemplate: width / data.groups.length > 50 ? "%{z:.0%}" : "", textfont: { size: 11, color: INK },
    ...hovering(data.series.map((series) => data.groups.map((_, place) => describeShare(data, series, place)))),
  };
  const layout = {
    xaxis: nameAxis(data.groups, 110),
    yaxis: { ...nameAxis(data.series.map((series) => series.name), 0.35 * width), autorange: "reversed" },
  };
  return { traces: [heatmap], layout, leastHeight: 100 + 26 * data.series.length };
};
