const specs = JSON.parse(document.getElementById("charts").textContent);

function draw(holder, name, additions = {}) {
  const actions = { export: true, source: false, compiled: false, editor: false };
  const options = { actions, renderer: "svg", downloadFileName: name, scaleFactor: { png: 4 } };
  return vegaEmbed(holder, { ...specs[name], ...additions }, options);
}

for (const holder of document.querySelectorAll("[data-chart]")) draw(holder, holder.dataset.chart);

function compareCells(one, other) {
  const difference = Number(one) - Number(other);
  return Number.isNaN(difference) ? one.localeCompare(other, undefined, { numeric: true }) : difference;
}

function sortBy(heading) {
  const sign = heading.ariaSort === "ascending" ? -1 : 1;
  for (const other of heading.parentElement.cells) other.ariaSort = null;
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
  const text = (row) => row.cells[heading.cellIndex].textContent.trim();
  const body = heading.closest("table").tBodies[0];
  // Empty cells go last in either direction.
  body.append(...[...body.rows].sort((a, b) => !text(a) - !text(b) || sign * compareCells(text(a), text(b))));
}

// `find` gives the rows to show for a text, and how many match in all.
function searchWith(holder, find) {
  const input = holder.querySelector("input");
  input.oninput = () => {
    const wanted = input.value.trim().toLowerCase();
    const [rows, count] = find(wanted);
    holder.querySelector("tbody").replaceChildren(...rows);
    for (const heading of holder.querySelectorAll("th")) heading.ariaSort = null;
    holder.classList.toggle("searched", wanted !== "");
    const shown = count > rows.length ? `, the first ${rows.length} shown` : "";
    holder.querySelector("[role=status]").textContent = wanted && `${count} found for "${wanted}"${shown}`;
  };
  return input.oninput;
}

for (const holder of document.querySelectorAll(".table")) {
  const rows = [...holder.querySelector("tbody").rows];
  if (holder.querySelector("input")) {
    searchWith(holder, (wanted) => {
      const found = rows.filter((row) => row.textContent.toLowerCase().includes(wanted));
      return [found, found.length];
    });
  }
  for (const heading of holder.querySelectorAll("th")) {
    heading.onclick = () => sortBy(heading);
    heading.onkeydown = (event) => event.key === "Enter" && sortBy(heading);
  }
}

// A printout has the folded parts too.
addEventListener("beforeprint", () => {
  const closed = [...document.querySelectorAll("main > details:not([open])")];
  for (const part of closed) part.open = true;
  addEventListener("afterprint", () => closed.forEach((part) => (part.open = false)), { once: true });
});
