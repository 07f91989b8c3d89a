// Reads a JSON list of diagrams. Mermaid parses each, and draws those that ask for it.
import { readFileSync } from "node:fs";
import { JSDOM } from "jsdom";

const { window } = new JSDOM("<body></body>");
Object.assign(globalThis, { window, document: window.document, CSSStyleSheet: window.CSSStyleSheet });
// jsdom lays nothing out.
window.SVGElement.prototype.getBBox = () => ({ x: 0, y: 0, width: 100, height: 20 });
window.SVGElement.prototype.getComputedTextLength = () => 100;
const { default: mermaid } = await import("mermaid");

const results = [];
for (const { text, draws } of JSON.parse(readFileSync(0, "utf8"))) {
  const result = { type: (await mermaid.parse(text)).diagramType };
  if (draws) {
    const page = document.createElement("div");
    page.innerHTML = (await mermaid.render(`chart${results.length}`, text)).svg;
    result.edges = page.querySelectorAll(".flowchart-link").length;
    const boxes = [...page.querySelectorAll("g.node")];
    result.tags = [...new Set(boxes.flatMap((box) => [...box.querySelectorAll("*")].map((one) => one.localName)))];
    result.labels = boxes.map((box) => box.textContent);
  }
  results.push(result);
}
console.log(JSON.stringify(results));
