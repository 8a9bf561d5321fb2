// Changes an element into a newer rendering of it, in place, so that the reader keeps their
// focus, scroll positions, open menus, typing and zoom.

// With `reset`, the URL has changed, and fields take the values that it gives them.
export function morph(old, fresh, reset) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  copyAttributes(old, fresh);
  if (old.localName === "plotly-chart") return;
  const value = fresh.value; // before a select's options are moved out of it
  morphChildren(old, fresh, reset);
  if (old.localName === "select" && isStateful(old) && old.value !== value) old.value = value;
  if (reset && ["input", "textarea"].includes(old.localName) && isStateful(old)) {
    if (old.type === "checkbox") old.checked = fresh.checked;
    else if (old !== document.activeElement) old.value = fresh.value;
  }
}

const isStateful = (field) => field.name || field.dataset.column;

function copyAttributes(old, fresh) {
  const readers = (name) => name === "open" && old.localName === "details";
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name) && !readers(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value && !readers(name)) old.setAttribute(name, value);
  }
}

// Nodes of one kind take each other's places in order.
const kind = (node) => [node.nodeName, node.getAttribute?.("id"), node.getAttribute?.("name")].join();

function morphChildren(old, fresh, reset) {
  const spare = Map.groupBy(old.childNodes, kind);
  const pairs = [...fresh.childNodes].map((node) => [spare.get(kind(node))?.shift(), node]);
  for (const nodes of spare.values()) nodes.forEach((node) => node.remove());
  // Moving an element would blur it, so text gives way to elements and not the reverse.
  let next = old.firstChild;
  for (const [kept, node] of pairs) {
    if (kept?.nodeType === Node.ELEMENT_NODE) {
      while (next !== kept && next?.nodeType === Node.TEXT_NODE) {
        const text = next;
        next = next.nextSibling;
        text.remove();
      }
    }
    if (kept && kept === next) next = next.nextSibling;
    else old.insertBefore(kept ?? node, next);
    if (kept) morph(kept, node, reset);
  }
}
