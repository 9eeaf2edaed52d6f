export async function load({ url }, { label, suffix }) {
  const image = Object.assign(new Image(), { src: url + suffix, alt: label, draggable: false });
  await image.decode();
  // The style sheet needs them to give each pixel one pixel of the screen.
  image.style.setProperty("--columns", image.naturalWidth);
  image.style.setProperty("--rows", image.naturalHeight);
  return image;
}
