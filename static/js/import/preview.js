/* Shows how the files were read: a few answers, the counts, and what deserves a second look. */
import { count, listLines } from "../table_forms.js";
import { byId, fill, make } from "./elements.js";

const NOUN = byId("import").dataset.noun;
const ONE_ITEM = `${/^[aeiou]/.test(NOUN) ? "an" : "a"} ${NOUN}`;

function drawItem({ name, thumbnail, caption, is_chosen }) {
  const picture = thumbnail ? make("img", { src: thumbnail, alt: name, title: name }) : make("div", { className: "slot" }, make("span", {}, name));
  return make("figure", { className: is_chosen ? "closer" : "" }, picture, make("figcaption", {}, caption));
}

/** The parts of `words` alternate between wording and an item's name. */
function drawAnswer({ words, items, details }) {
  const sentence = words.map((part, index) => (index % 2 ? make("em", {}, part) : part));
  return make("li", {}, ...items.map(drawItem), make("p", {}, ...sentence, " ", make("span", { className: "hint" }, details)));
}

function listFindings(plan) {
  const nWithImage = (plan.n_items - plan.n_without_image).toLocaleString("en");
  const people = plan.n_annotators ? `by ${count(plan.n_annotators, "annotator")}` : "with no annotator named";
  return [
    `${count(plan.n_triplets, plan.noun)} ${people}, on ${count(plan.n_items, "item")}, ${nWithImage} of them with ${ONE_ITEM}.`,
    `Columns: ${Object.entries(plan.columns).map(([role, title]) => `“${title}” as ${role}`).join(", ")}.`,
    plan.n_with_confidence
      ? `${count(plan.n_with_confidence, "row")} with a confidence.`
      : "No row says how sure people were.",
    ...plan.notes,
  ];
}

function listCautions(plan) {
  const hasImages = plan.n_items - plan.n_without_image + plan.n_spare_images > 0;
  return [
    ...plan.warnings,
    ...plan.left_out.map(({ reason, count: n, lines }) => `${count(n, "row")} left out (${reason}): ${listLines(lines, n)}`),
    hasImages && plan.n_without_image && `No ${NOUN} matches ${count(plan.n_without_image, "item")}, such as ${plan.without_image.slice(0, 5).join(", ")}.`,
    plan.n_spare_images && `The answers never name ${count(plan.n_spare_images, NOUN)} of this study.`,
  ];
}

export function showPreview(plan) {
  const makeItems = (messages) => messages.filter(Boolean).map((message) => make("li", {}, message));
  const cautions = makeItems(listCautions(plan));
  fill(byId("examples"), plan.in_words.map(drawAnswer));
  fill(byId("findings"), makeItems(listFindings(plan)));
  fill(byId("cautions"), cautions.length ? [make("ul", {}, ...cautions)] : []);
  byId("confirm").firstElementChild.textContent = `Import ${count(plan.n_triplets, plan.noun)}`;
}
