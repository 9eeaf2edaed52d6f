import { config } from "./config.js";

// As in `crowd/studies/pictures.py`.
const PICTURE_LINE = /^[ \t]*!\[([^\]\n]*)\]\((.+)\)[ \t]*$/m;

let shown;

/** Write them wherever the page has instructions. All is plain text but the lines that name a picture. @param {string} text */
export function showInstructions(text) {
  if (text === shown) return;
  shown = text;
  const paragraphs = text.replaceAll(/\r\n?/g, "\n").split(/\n\s*\n/);
  for (const element of document.querySelectorAll("[data-instructions]")) {
    element.replaceChildren(...paragraphs.flatMap(makeElements));
    element.hidden = !element.childElementCount;
  }
}

function makeElements(paragraph) {
  const found = config.picturesUrl && paragraph.match(PICTURE_LINE);
  if (!found) return paragraph.trim() ? [Object.assign(document.createElement("p"), { innerText: paragraph.trim() })] : [];
  const [line, alt, name] = found;
  // Encoded, a name cannot lead anywhere but to this study's pictures.
  const picture = Object.assign(document.createElement("img"), { alt, src: config.picturesUrl + encodeURIComponent(name.normalize()) });
  return [...makeElements(paragraph.slice(0, found.index)), picture, ...makeElements(paragraph.slice(found.index + line.length))];
}
