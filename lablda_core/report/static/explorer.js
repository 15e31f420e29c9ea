// The label explorer: a searchable list, and the chosen label's topics, neighbours and documents.
"use strict";

const MOST_LISTED = 200;
const backgroundEntry = { name: "Background topics", topics: report.background, nearest: [], typical: [], spellings: [] };
const entries = [...(report.background.length ? [backgroundEntry] : []), ...report.labels.toSorted((a, b) => b.train - a.train)];
const searchableWords = report.words.map(searchable);
let chosen = entries.find((entry) => entry !== backgroundEntry);

const quote = ([id, text]) => element("blockquote", text, element("div.note", id));

/** The heaviest words of some topics, taken from each in turn. */
function topWords(topics, most) {
  const ranks = [...Array(most).keys()];
  const words = ranks.flatMap((rank) => topics.flatMap((topic) => report.topics[topic].words[rank] ?? []));
  return [...new Set(words)].slice(0, most).map((word) => report.words[word]).join(", ");
}

/** Entries whose name or merged spellings hold the query, then those with a top word that starts with it. */
function search(query) {
  if (!query) return entries;
  const closeness = (entry) => {
    entry.names ??= [entry.name, ...entry.spellings].map(searchable);
    if (entry.names.includes(query)) return 3;
    if (entry.names.some((name) => name.includes(query))) return 2;
    const leading = entry.topics.flatMap((topic) => report.topics[topic].words.slice(0, report.words_shown));
    return leading.some((word) => searchableWords[word].startsWith(query)) ? 1 : 0;
  };
  const scored = entries.map((entry) => [entry, closeness(entry)]).filter(([, score]) => score);
  return scored.sort((a, b) => b[1] - a[1]).map(([entry]) => entry);
}

function listLabels(found) {
  const items = found.slice(0, MOST_LISTED).map((entry) => {
    const documents = entry !== backgroundEntry && element("span.note", count(entry.train));
    const words = element("small", topWords(entry.topics, 5));
    const item = button("button", () => showLabel(entry), element("span", entry.name), documents, words);
    item.entry = entry;
    return item;
  });
  byId("label-list").replaceChildren(...items);
  const labels = found.filter((entry) => entry !== backgroundEntry).length;
  const more = found.length > MOST_LISTED ? "; search to see the rest" : "";
  byId("label-count").textContent = found.length ? plural(labels, "label") + more : "No label or top word matches.";
}

function showLabel(entry) {
  chosen = entry;
  for (const item of byId("label-list").children) item.ariaCurrent = item.entry === entry;
  byId("label-name").textContent = entry.name;
  byId("label-facts").textContent = describe(entry);
  showTopics();

  const group = (title, ...content) => element("div", element("h4", title), ...content);
  const chips = (items) => element("div.chips", ...items);
  const neighbour = ([index, similarity]) =>
    button("button.chip", () => openLabel(report.labels[index]), `${report.labels[index].name} · ${decimal(similarity)}`);
  const groups = [
    entry.nearest.length && group("Nearest labels, by their words", chips(entry.nearest.map(neighbour))),
    entry.spellings.length && group("Also written", chips(entry.spellings.map((name) => element("span.chip", name)))),
    entry.typical.length && group("Typical documents", ...entry.typical.map(quote)),
  ];
  byId("label-context").replaceChildren(...groups.filter(Boolean));
}

/** Show a label from elsewhere on the page. */
function openLabel(entry) {
  showLabel(entry);
  byId("label-name").scrollIntoView({ block: "start" });
}

function describe(entry) {
  if (entry === backgroundEntry) return "Open to every document. They take up the words that belong to no label.";
  const training = plural(entry.train, "training document");
  if (entry.f1 === null || !entry.test) return training;
  const scores = `precision ${decimal(entry.precision)} · recall ${decimal(entry.recall)} · F1 ${decimal(entry.f1)}`;
  return `${training} · ${count(entry.test)} in the test set · ${scores}`;
}

function showTopics() {
  const lambda = byId("relevance").valueAsNumber;
  byId("relevance-value").textContent = lambda.toFixed(1);
  byId("label-topics").replaceChildren(...chosen.topics.map((index, place) => topicPanel(report.topics[index], place, lambda)));
}

function topicPanel(topic, place, lambda) {
  // The ranking of `relevance` in words.py, which chose these words.
  const relevance = ({ weight, total }) => Math.log(weight) - (1 - Math.max(lambda, 0.01)) * Math.log(total);
  const words = topic.words
    .map((word, position) => ({ text: report.words[word], weight: topic.weights[position], total: report.totals[word] }))
    .sort((a, b) => relevance(b) - relevance(a))
    .slice(0, report.words_shown);
  // One very common word would flatten the others' bars, so grey bars stop at the edge.
  const scale = Math.min(Math.max(...words.map((word) => word.total)), 2 * Math.max(...words.map((word) => word.weight)));
  const rows = words.flatMap(({ text, weight, total }) => {
    const bar = element("div.bar", element("div"));
    const drawn = Math.min(total, scale);
    bar.style.width = `${(100 * drawn) / scale}%`;
    bar.firstChild.style.width = `${(100 * weight) / drawn}%`;
    bar.title = `${Math.round((100 * weight) / total)}% of this word's weight lies in this topic`;
    return [element("span.word", text), bar];
  });
  const size = topic.share < 0.0001 ? "Under 0.01" : (100 * topic.share).toFixed(2);
  const several = chosen.topics.length > 1;
  const stability = several && topic.stability !== null ? ` · stability ${decimal(topic.stability)}` : "";
  return element(
    "div",
    element("h4", several ? `#${place + 1} ${topic.title}` : "Top words"),
    element("p.note", `${size}% of the corpus · coherence ${decimal(topic.coherence)}${stability}`),
    rows.length ? element("div.words", ...rows) : element("p.note", "No words to show."),
    ...(topic.typical ?? []).map(quote),
  );
}

byId("label-search").addEventListener("input", (event) => {
  const found = search(searchable(event.target.value));
  listLabels(found);
  showLabel(event.target.value && found.length ? found[0] : chosen);
});
byId("relevance").addEventListener("input", showTopics);
listLabels(entries);
showLabel(chosen);
