const specs = JSON.parse(document.getElementById("charts").textContent);
for (const holder of document.querySelectorAll("[data-chart]")) {
  vegaEmbed(holder, specs[holder.dataset.chart], { actions: false, renderer: "svg" });
}

function compareCells(one, other) {
  const difference = Number(one) - Number(other);
  return Number.isNaN(difference) ? one.localeCompare(other, undefined, { numeric: true }) : difference;
}

for (const holder of document.querySelectorAll(".table")) {
  const body = holder.querySelector("tbody");
  holder.querySelector("input")?.addEventListener("input", (event) => {
    const wanted = event.target.value.toLowerCase();
    for (const row of body.rows) row.hidden = !row.textContent.toLowerCase().includes(wanted);
  });
  const headings = [...holder.querySelectorAll("th")];
  headings.forEach((heading, column) => heading.addEventListener("click", () => {
    const sign = heading.ariaSort === "ascending" ? -1 : 1;
    for (const other of headings) other.ariaSort = null;
    heading.ariaSort = sign > 0 ? "ascending" : "descending";
    const text = (row) => row.cells[column].textContent.trim();
    // Empty cells go last in either direction.
    body.append(...[...body.rows].sort((a, b) => !text(a) - !text(b) || sign * compareCells(text(a), text(b))));
  }));
}
