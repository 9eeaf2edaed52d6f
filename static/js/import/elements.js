export const byId = (id) => document.getElementById(id);

/** Strings among the children become text, never markup. */
export function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** Replace an element's children, and hide it if there are none. */
export function fill(element, children) {
  element.replaceChildren(...children);
  element.hidden = !children.length;
}
