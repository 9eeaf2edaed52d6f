/** What the server put into the page. */
export const config = JSON.parse(document.getElementById("config").textContent);

/** The study's wording for `key`, with each `{name}` filled from `values`. */
export function say(key, values = {}) {
  // One text serves keys such as option1 and option2, whose number is its {n}.
  const [, stem, n] = (!(key in config.texts) && key.match(/^(\D+)(\d+)$/)) || [];
  if (stem) return say(stem, { n, ...values });
  return config.texts[key].replaceAll(/\{(\w+)\}/g, (whole, name) => values[name] ?? whole);
}

export const byId = (id) => document.getElementById(id);

/** Screen readers announce a status again whenever it is written. */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}
