// What the other scripts share. Users' words reach the page only as text nodes.
"use strict";

const byId = (id) => document.getElementById(id);
const report = JSON.parse(byId("report-data").textContent);

const count = (number) => Math.round(number).toLocaleString("en");
const decimal = (number) => (number === null ? "–" : number.toFixed(2).replace("-", "−"));
const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
const searchable = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().trim();

/** An element such as `div.card.wide`, with its children; those that are false are left out. */
function element(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  node.append(...children.filter(Boolean));
  return node;
}

function button(selector, onClick, ...children) {
  const node = element(selector, ...children);
  node.addEventListener("click", onClick);
  return node;
}

const sectionInView = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) {
      const link = document.querySelector(`nav a[href="#${target.id}"]`);
      link.ariaCurrent = isIntersecting ? "true" : null;
    }
  },
  { rootMargin: "-40% 0px -59% 0px" },
);
document.querySelectorAll("section").forEach((section) => sectionInView.observe(section));
