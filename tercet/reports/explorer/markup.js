// Fixed markup only. Names and labels are always set as text.

export const EXPLORER_MARKUP = `
  <div class="explorer-tools">
    <label>Find <input type="search" name="find" placeholder="An item's name" autocomplete="off"></label>
    <datalist></datalist>
    <label data-tool="colour" hidden>Colour by <select name="colour"></select></label>
    <label data-tool="axes" hidden>Across <select name="x"></select></label>
    <label data-tool="axes" hidden>Up <select name="y"></select></label>
  </div>
  <ul class="legend" hidden></ul>
  <div class="panels"></div>`;

export const PANEL_MARKUP = `
  <h3></h3>
  <p class="hint" data-axes-hint hidden></p>
  <div class="map">
    <canvas role="img" tabindex="0"></canvas>
    <div class="map-tools">
      <button type="button" data-zoom="in" aria-label="Zoom in">+</button>
      <button type="button" data-zoom="out" aria-label="Zoom out">−</button>
      <button type="button" data-zoom="fit">Fit</button>
    </div>
    <p class="map-label" hidden></p>
  </div>
  <p class="hint" role="status"></p>
  <ul class="neighbours"></ul>
  <p class="hint" data-uncertainty-hint hidden></p>`;
