import { sleep } from "./live.js";

async function copy(button) {
  const [field, words] = [document.getElementById(button.dataset.copy), button.textContent];
  if (words === "Copied") return;
  const isInput = "value" in field;
  if (isInput) field.select();
  else getSelection().selectAllChildren(field);
  // The clipboard API is missing on plain HTTP, as on a lab's network.
  if (navigator.clipboard) await navigator.clipboard.writeText(isInput ? field.value : field.innerText);
  else document.execCommand("copy");
  button.textContent = "Copied";
  await sleep(2_000);
  button.textContent = words;
}

for (const button of document.querySelectorAll("[data-copy]")) button.addEventListener("click", () => copy(button));
