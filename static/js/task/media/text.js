export async function load({ text }) {
  return Object.assign(document.createElement("span"), { className: "text", dir: "auto", textContent: text });
}
