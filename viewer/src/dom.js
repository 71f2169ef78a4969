// Making elements. Text from a profile enters the page only as text nodes and attribute values.

/** @typedef {Node | string | false | null} Child */

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} id */
export function canvasById(id) {
  return /** @type {HTMLCanvasElement} */ (byId(id));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {string} classes @param {Child[]} children
 */
export function element(tag, classes, ...children) {
  const made = document.createElement(tag);
  if (classes) made.className = classes;
  fill(made, children);
  return made;
}

/** Replaces what an element holds. @param {Element} parent @param {Child[]} children */
export function fill(parent, children) {
  parent.replaceChildren();
  for (const child of children) if (child) parent.append(child);
}

/** @template {Element} E @param {E} target @param {Record<string, string | boolean>} attributes */
export function withAttributes(target, attributes) {
  for (const [name, value] of Object.entries(attributes)) target.setAttribute(name, String(value));
  return target;
}

/** @param {string} classes @param {(event: MouseEvent) => void} act @param {Child[]} children */
export function button(classes, act, ...children) {
  const made = element("button", classes, ...children);
  made.addEventListener("click", act);
  return made;
}

/** Sizes a canvas to its box in device pixels, and clears it. @param {HTMLCanvasElement} canvas */
export function beginDrawing(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  const [across, down] = [width, height].map((size) => Math.round(size * devicePixelRatio));
  if (canvas.width !== across || canvas.height !== down)
    [canvas.width, canvas.height] = [across, down];
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.reset();
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.textBaseline = "middle";
  pen.textRendering = "optimizeSpeed"; // which turns ligatures off
  return { pen, width, height };
}

/** @param {Element} target @param {() => void} react */
export function onResize(target, react) {
  const measure = () => `${target.clientWidth} ${target.clientHeight}`;
  let size = measure();
  new ResizeObserver(() => {
    if (size !== (size = measure())) react();
  }).observe(target);
}

/** Whether the panes above the main view should open small. */
export function isLowWindow() {
  return innerHeight < 900;
}

/** Scrolls as little as shows this band. @param {Element} pane @param {number} top @param {number} height */
export function reveal(pane, top, height) {
  pane.scrollTop = Math.min(top, Math.max(pane.scrollTop, top + height - pane.clientHeight));
}

/**
 * Follows drags along an element, in parts of its width. A press that does not move is a click.
 *
 * @param {HTMLElement} target
 * @param {{ drag: (pressed: number, reached: number, isDone: boolean) => void, click: (at: number) => void }} react
 */
export function onDrag(target, { drag, click }) {
  target.addEventListener("pointerdown", (press) => {
    if (press.button) return;
    const { left, width } = target.getBoundingClientRect();
    const at = (/** @type {PointerEvent} */ event) =>
      Math.min(Math.max((event.clientX - left) / width, 0), 1);
    const following = new AbortController();
    let hasMoved = false;
    const follow = (/** @type {PointerEvent} */ event) => {
      const isDone = event.type !== "pointermove";
      hasMoved ||= Math.abs(event.clientX - press.clientX) > 3;
      if (isDone) following.abort();
      if (event.type === "pointercancel") return;
      if (hasMoved) drag(at(press), at(event), isDone);
      else if (isDone) click(at(press));
    };
    target.setPointerCapture(press.pointerId);
    for (const type of /** @type {const} */ (["pointermove", "pointerup", "pointercancel"]))
      target.addEventListener(type, follow, { signal: following.signal });
  });
}

/** Binds keys, as KeyboardEvent names them. @param {HTMLElement} target @param {Record<string, (event: KeyboardEvent) => void>} actions */
export function onKeys(target, actions) {
  target.addEventListener("keydown", (event) => {
    const isField =
      event.target instanceof HTMLInputElement || event.target instanceof HTMLSelectElement;
    const isTyping = isField && event.target !== target;
    if (event.ctrlKey || event.metaKey || event.altKey || isTyping || !actions[event.key]) return;
    event.preventDefault();
    event.stopPropagation();
    actions[event.key](event);
  });
}
