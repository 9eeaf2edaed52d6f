/** Give the style sheet an element's size and shape, since Safari 15 has no container units. */
export function shareSize(element) {
  new ResizeObserver(([{ contentRect }]) => {
    for (const side of ["width", "height"]) element.style.setProperty(`--${side}`, `${contentRect[side]}px`);
    element.classList.toggle("is-upright", contentRect.height > contentRect.width);
  }).observe(element);
}
