// Dragging, pinching and scrolling on the stage.

const ZOOM_PER_PIXEL = 1 / 220;
const PIXELS_PER_LINE = 33;

export function attachGestures(stage) {
  const { canvas } = stage;
  const pointers = new Map();

  /** The middle of the pointers that are down, and how far apart they are. */
  function grip() {
    const [a, b = a] = pointers.values();
    return { x: (a.x + b.x) / 2, y: (a.y + b.y) / 2, span: Math.hypot(a.x - b.x, a.y - b.y) };
  }

  canvas.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    canvas.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, { x: event.offsetX, y: event.offsetY });
  });

  canvas.addEventListener("pointermove", (event) => {
    if (!pointers.has(event.pointerId)) return;
    const before = grip();
    pointers.set(event.pointerId, { x: event.offsetX, y: event.offsetY });
    const after = grip();
    const change = before.span && after.span ? Math.log2(after.span / before.span) : 0;
    canvas.classList.add("dragging");
    stage.steer((camera) =>
      camera.jump(
        camera.pinning(camera.toWorld(before.x, before.y), after.x, after.y, camera.view.zoom + change),
      ),
    );
  });

  for (const type of ["pointerup", "pointercancel"]) {
    canvas.addEventListener(type, (event) => {
      pointers.delete(event.pointerId);
      canvas.classList.remove("dragging");
    });
  }

  const scroll = (event) => {
    event.preventDefault();
    // Shift turns the wheel sideways on some systems, and a pinch on a trackpad comes with Ctrl.
    const turned = event.deltaY || (event.shiftKey ? event.deltaX : 0);
    const speed = (event.shiftKey ? 8 : event.ctrlKey ? 3 : 1) * (event.deltaMode ? PIXELS_PER_LINE : 1);
    stage.steer((camera) => camera.zoomBy(-turned * speed * ZOOM_PER_PIXEL, event.offsetX, event.offsetY));
  };
  canvas.addEventListener("wheel", scroll, { passive: false });
}
