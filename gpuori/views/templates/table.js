"use strict";

const byId = (id) => document.getElementById(id);
const number = (value) => value.toLocaleString("en");

function add(parent, tag, text, className) {
  const child = parent.appendChild(document.createElement(tag));
  if (text !== undefined) child.textContent = text;
  if (className) child.className = className;
  return child;
}

// A table that sorts, and draws one page at a time. Returns the function that gives it its rows.
// A column is {title, value(row), text(row) if that differs, className}.
function pagedTable(parent, columns, pageSize = 25) {
  const table = add(add(parent, "div", undefined, "scroll"), "table");
  const head = add(add(table, "thead"), "tr"), body = add(table, "tbody");
  const pager = add(parent, "div", undefined, "controls");
  const [back, forward] = ["Previous", "Next"].map((text) => add(pager, "button", text));
  const count = add(pager, "span", "", "faint");
  let rows = [], first = 0, order = null;

  function draw() {
    body.replaceChildren();
    for (const row of rows.slice(first, first + pageSize)) {
      const line = add(body, "tr");
      for (const column of columns) add(line, "td", (column.text || column.value)(row), column.className);
    }
    const last = Math.min(first + pageSize, rows.length);
    count.textContent = rows.length ? `${number(first + 1)} to ${number(last)} of ${number(rows.length)}` : "None";
    back.hidden = forward.hidden = rows.length <= pageSize;
    back.disabled = first === 0;
    forward.disabled = last === rows.length;
  }

  function show(newRows) {
    rows = order ? [...newRows].sort(order) : newRows;
    first = 0;
    draw();
  }

  for (const { title, value, className } of columns) {
    const cell = add(head, "th", undefined, className === "right" ? className : "");
    add(cell, "button", title).onclick = () => {
      const sign = cell.getAttribute("aria-sort") === "ascending" ? -1 : 1;
      for (const other of head.children) other.removeAttribute("aria-sort");
      cell.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
      order = (a, b) => sign * (value(a) < value(b) ? -1 : value(a) > value(b) ? 1 : 0);
      show(rows);
    };
  }
  back.onclick = () => { first -= pageSize; draw(); };
  forward.onclick = () => { first += pageSize; draw(); };
  return show;
}
