for (const root of document.querySelectorAll(".data-table")) {
  const table = new DataTable(root);

  // The filter of a board's table also picks the rows of its charts, and of its parts on paper.
  const followers = root.closest(".board").querySelectorAll(":is(.chart, .on-paper) [data-entry]");
  root.addEventListener("update", () => {
    const passing = new Set(table.passing.map((row) => row.dataset.entry));
    for (const row of followers) row.hidden = !passing.has(row.dataset.entry);
  });

  // Headings can stay at the top of the window only if the table need not scroll sideways.
  const frame = root.querySelector(".scroll");
  const fits = () => frame.firstElementChild.offsetWidth <= frame.clientWidth;
  new ResizeObserver(() => frame.classList.toggle("fits", fits())).observe(frame);
}
