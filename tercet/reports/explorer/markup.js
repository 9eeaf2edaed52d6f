// Fixed markup only. Names and labels are always set as text.

export const EXPLORER_MARKUP = `
  <div class="explorer-tools">
    <label>Find <input type="search" name="find" placeholder="An item's name" autocomplete="off"></label>
    <datalist></datalist>
    <label data-tool="colour" hidden>Colour by <select name="colour"></select></label>
    <label data-tool="axes" hidden>Across <select name="x"></select></label>
    <label data-tool="axes" hidden>Up <select name="y"></select></label>
  </div>
  <div class="map-legend" hidden>
    <strong></strong>
    <ul class="legend"></ul>
  </div>
  <div class="panels"></div>`;

export const PANEL_MARKUP = `
  <h3></h3>
  <div class="map-stage">
    <div class="map">
      <canvas role="img" tabindex="0"></canvas>
      <span class="map-axis across" hidden></span>
      <span class="map-axis up" hidden></span>
      <div class="map-tools">
        <button type="button" data-zoom="in" aria-label="Zoom in" title="Zoom in. You can also pinch, or scroll with Ctrl.">+</button>
        <button type="button" data-zoom="out" aria-label="Zoom out">−</button>
        <button type="button" data-zoom="fit">Fit</button>
      </div>
      <p class="map-label" hidden></p>
    </div>
    <div class="map-details">
      <div class="map-chosen">
        <img alt="" hidden>
        <p role="status"></p>
        <button type="button" data-unpick aria-label="Close the neighbours">×</button>
      </div>
      <ul class="neighbours"></ul>
      <p class="hint" data-uncertainty-hint hidden></p>
    </div>
  </div>
  <p class="hint">
    <span data-choice-hint></span>
    <span data-selection-hint hidden>Dots stand for those that have no room: zoom in to see more.</span>
    <span data-axes-hint hidden></span>
  </p>`;
