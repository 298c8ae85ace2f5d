// The only way in which the viewer makes elements. A string is always a text node, never markup.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "value") continue;
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  show(element, children);
  // Last, as a select needs its options first.
  if (attributes?.value != null) element.value = attributes.value;
  return element;
}

/** Make an element: h("p.muted", {title: "…"}, "text", child, [more]). Null, false and "" are left out. */
export function h(tag, attributes, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = fill(document.createElement(name), attributes, children);
  if (classes.length) element.classList.add(...classes);
  return element;
}

export function svg(name, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", name), attributes, children);
}

export function show(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
}
