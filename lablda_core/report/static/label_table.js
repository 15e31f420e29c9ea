// The per-label table. All labels are sorted and filtered, but only the rows in view are built.
"use strict";

function setUpLabelTable(table) {
  const headers = [...table.querySelectorAll("th")];
  const collator = new Intl.Collator("en", { numeric: true });
  let [sortedBy, direction, shown] = ["train", -1, 20];

  function compare(first, second) {
    const [a, b] = [first[sortedBy], second[sortedBy]];
    if (a === null || b === null) return (a === null) - (b === null); // Unscored labels go last either way.
    return direction * (sortedBy === "name" ? collator.compare(a, b) : a - b);
  }

  const breakable = (name) => name.split(/(?<=[._/])/).flatMap((part) => [part, element("wbr")]);

  function meter(share) {
    const filled = element("div");
    filled.style.width = `${100 * share}%`;
    return element("div.meter", filled);
  }

  function row(label) {
    const cells = [...table.tHead.rows[0].cells].map(({ className, dataset: { key } }) => {
      if (key === "name") return element("td", button("button.link", () => openLabel(label), ...breakable(label.name)));
      if (key === "words") return element("td.note.wide-only", topWords(label.topics, 5));
      const figure = key === "train" || key === "test" ? count(label[key]) : decimal(label[key]);
      const cell = element("td", key === "f1" && label.f1 !== null && meter(label.f1), figure);
      cell.className = className;
      return cell;
    });
    return element("tr", ...cells);
  }

  function draw() {
    const query = searchable(byId("table-search").value);
    const labels = report.labels.filter((label) => searchable(label.name).includes(query)).sort(compare);
    table.tBodies[0].replaceChildren(...labels.slice(0, shown).map(row));
    byId("table-more").hidden = labels.length <= shown;
    byId("table-more").textContent = `Show more (${count(labels.length - shown)} left)`;
    const order = direction > 0 ? "ascending" : "descending";
    for (const header of headers) header.ariaSort = header.dataset.key === sortedBy ? order : null;
  }

  for (const header of headers) {
    header.addEventListener("click", () => {
      direction = header.dataset.key === sortedBy ? -direction : 1;
      sortedBy = header.dataset.key;
      draw();
    });
  }
  byId("table-search").addEventListener("input", draw);
  byId("table-more").addEventListener("click", () => {
    shown += 200;
    draw();
  });
  draw();
}

if (byId("label-table")) setUpLabelTable(byId("label-table"));
