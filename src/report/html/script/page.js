// Copying, printing, and the start.

for (const button of document.querySelectorAll(".copy")) {
  button.onclick = async () => {
    const text = button.previousElementSibling;
    // Where the clipboard is closed to a page, the selection is ready for the reader's own keys.
    getSelection().selectAllChildren(text);
    const isCopied = await navigator.clipboard?.writeText(text.textContent).then(() => true, () => false);
    button.textContent = isCopied ? "Copied" : "Selected";
    setTimeout(() => (button.textContent = "Copy"), 2000);
  };
}

const fitTables = () => document.querySelectorAll("table").forEach(fit);
let folded = [];

function setPrinting(on) {
  isPrinting = on;
  if (on) folded = [...document.querySelectorAll("details:not([open])")];
  for (const details of folded) details.open = on;
  change();
  fitTables();
}

addEventListener("beforeprint", () => setPrinting(true));
addEventListener("afterprint", () => setPrinting(false));
addEventListener("resize", fitTables);
addEventListener("hashchange", save);
drawFilter();
change();
fitTables();
// One at a time, so that the first choice of a configuration need not wait for them all.
for (const column of columns) setTimeout(() => column.values, 200);
