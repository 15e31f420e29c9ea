// Draws each `.chart` with Plotly, from the function in `figures` that its data-figure names, before any colon.
"use strict";

// Okabe and Ito's colours, which colour-blind readers can tell apart.
const COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"];
const [BLUE, GREY, INK] = ["#1268a8", "#a3abb5", "#1c2530"];
const SHADES = [[0, "#f6f8fa"], [0.4, "#bcdaf0"], [1, "#4599d6"]];
const FONT = getComputedStyle(document.body).fontFamily;
const ruler = document.createElement("canvas").getContext("2d");

/** Each takes the chart's data and its size in pixels, and returns {traces, layout, onClick, leastHeight}. */
const figures = {};

/** Plotly reads some HTML in its strings, so users' words are escaped. */
const plain = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

function textWidth(text, size) {
  ruler.font = `${size}px ${FONT}`;
  return ruler.measureText(text).width;
}

/** Cut out the middle until the text fits, because related labels often differ only at their ends. */
function shorten(text, pixels, size) {
  const letters = [...text];
  let fitted = text;
  for (let kept = Math.min(letters.length - 1, 80); kept > 1 && textWidth(fitted, size) > pixels; kept--) {
    fitted = `${letters.slice(0, Math.ceil(kept / 2)).join("")}…${letters.slice(-Math.floor(kept / 2)).join("")}`;
  }
  return plain(fitted);
}

/** An axis of names. Positions are numbers, so that a label such as 2010 or 007 is not read as one. */
function nameAxis(names, pixels, size = 12) {
  const ticktext = names.map((name) => shorten(name, pixels, size));
  return { tickvals: [...names.keys()], ticktext, tickfont: { size, color: INK }, showgrid: false, ticks: "", ticklabelstandoff: 4 };
}

/** A logarithmic axis with few enough round ticks to read. */
function logAxis(title, values) {
  const [least, most] = [Math.max(1, Math.min(...values)), Math.max(1, ...values)];
  if (most / least < 8) return { title: { text: title } };
  const steps = most / least > 300 ? [1] : [1, 2, 5];
  const tickvals = [0, 1, 2, 3, 4, 5, 6, 7].flatMap((power) => steps.map((step) => step * 10 ** power));
  return { title: { text: `${title} (log scale)` }, type: "log", tickvals, ticktext: tickvals.map(count) };
}

const sizeOf = (box) => `${box.clientWidth} by ${box.clientHeight}`;

function drawChart(box) {
  const [name, width] = [box.dataset.figure, box.clientWidth];
  box.drawnAt = sizeOf(box); // so that a chart that fails is not tried for ever
  const { traces, layout, onClick, leastHeight } = figures[name.split(":")[0]](report.figures[name], width, box.clientHeight);
  if (leastHeight) box.style.minHeight = `${leastHeight}px`;
  box.drawnAt = sizeOf(box);
  const axis = { automargin: true, fixedrange: true, zeroline: false, gridcolor: "#eceef1", ticklabelstandoff: 3, title: { standoff: 8 } };
  const template = {
    layout: {
      font: { family: FONT, size: 12, color: "#5a6573" },
      margin: { l: 8, r: 12, t: 8, b: 8 },
      legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
      hoverlabel: { bgcolor: "#fff", bordercolor: GREY, font: { family: FONT, color: INK } },
      xaxis: axis,
      yaxis: axis,
    },
  };
  const frame = { template, width, height: box.clientHeight, dragmode: false, showlegend: false };
  Plotly.newPlot(box, traces, { ...frame, ...layout }, { displayModeBar: false });
  if (onClick) box.on("plotly_click", ({ points }) => onClick(points[0]));
}

/** One chart at a time, the nearest to the reader first, so that the page answers meanwhile. */
function drawNextChart() {
  const away = (box) => Math.abs(box.getBoundingClientRect().top);
  const waiting = [...document.querySelectorAll(".chart")].filter((box) => box.clientWidth && sizeOf(box) !== box.drawnAt);
  document.body.dataset.charts = waiting.length ? "drawing" : "drawn";
  if (!waiting.length) return;
  drawChartsIn(30);
  drawChart(waiting.sort((a, b) => away(a) - away(b))[0]);
}

let nextDrawing;
function drawChartsIn(milliseconds) {
  clearTimeout(nextDrawing);
  nextDrawing = setTimeout(drawNextChart, milliseconds);
}

addEventListener("DOMContentLoaded", () => {
  drawChartsIn(0);
  addEventListener("resize", () => drawChartsIn(200));
});
