# Keeps what was last written on each canvas, and where, in its attribute `data-written`.
WATCH_WRITING = """{
  const context = CanvasRenderingContext2D.prototype;
  const write = context.fillText;
  let written = null;
  context.fillText = function (text, ...at) {
    // A drawing runs without a pause, so it is whole by the next microtask.
    if (!written) queueMicrotask(() => ([this.canvas.dataset.written, written] = [JSON.stringify(written), null]));
    const { x, y } = this.getTransform().transformPoint(new DOMPoint(...at));
    (written ??= []).push({ text: text.replace(/[\\u2068\\u2069]/g, ""), x, y, width: this.measureText(text).width });
    write.call(this, text, ...at);
  };
}"""
