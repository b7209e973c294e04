const MOST_ROWS = 500, GAP = 255;
const bytesOf = (base64) => Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
const packed = new Blob([bytesOf(document.getElementById("packed-markers").textContent)]);
const markers = await new Response(packed.stream().pipeThrough(new DecompressionStream("gzip"))).json();
const valuesByName = new Map(markers.values.map(([name, ...rest]) => [name, rest]));
const texts = markers.rows.map((cells) => cells.join(" ").toLowerCase());
const table = document.getElementById("marker-table"), figure = document.getElementById("picked-marker");
const headings = [...table.querySelectorAll("th")];

function plot(name) {
  const [low, high, ...sides] = valuesByName.get(name);
  const picked = sides.flatMap((text, side) => [...bytesOf(text)].filter((level) => level !== GAP).map((level) => ({
    side,
    group: markers.sides[side],
    label: markers.sides[side],
    value: low + (high - low) * level / (GAP - 1),
    jitter: 0.44 * (Math.random() - 0.5),
  })));
  figure.querySelector("b").textContent = `${name}.`;
  draw(figure.querySelector(".drawing > div"), "any_marker", { datasets: { picked }, title: name })
    .then(() => figure.scrollIntoView({ block: "nearest" }));
}

function rowOf(cells) {
  const row = document.createElement("tr");
  cells.forEach((text, column) => {
    Object.assign(row.insertCell(), { textContent: `${text} `, className: headings[column].className });
  });
  if (valuesByName.has(cells[0])) {
    const button = Object.assign(document.createElement("button"), { textContent: cells[0], onclick: () => plot(cells[0]) });
    row.cells[0].replaceChildren(button);
  }
  return row;
}

searchWith(table, (wanted) => {
  const found = markers.rows.filter((_, number) => texts[number].includes(wanted));
  return [found.slice(0, MOST_ROWS).map(rowOf), found.length];
})();
