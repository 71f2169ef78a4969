// The tooltip by the pointer.

import { byId, fill } from "./dom.js";

function hideTooltip() {
  byId("tooltip").hidden = true;
}

/**
 * Shows it wherever `describe` has something to say.
 *
 * @param {HTMLElement} target @param {(event: MouseEvent) => import("./dom.js").Child[] | null} describe
 */
export function attachTooltip(target, describe) {
  const tooltip = byId("tooltip");
  target.addEventListener("mousemove", (event) => {
    const children = event.buttons ? null : describe(event);
    tooltip.hidden = !children;
    if (!children) return;
    fill(tooltip, children);
    const { offsetWidth: width, offsetHeight: height } = tooltip;
    const below = event.clientY + 18;
    const top = below + height < innerHeight ? below : event.clientY - height - 10;
    tooltip.style.left = `${Math.max(Math.min(event.clientX + 12, innerWidth - width - 12), 0)}px`;
    tooltip.style.top = `${Math.max(top, 0)}px`;
  });
  target.addEventListener("mouseleave", hideTooltip);
}

/** Any text that is cut short gets the browser's own. @param {MouseEvent} event */
function titleClipped({ target }) {
  if (!(target instanceof HTMLElement) || !target.matches(".clip")) return;
  const isCut = target.scrollWidth > target.clientWidth;
  if (isCut && !target.parentElement?.closest("[title]")) target.title = target.textContent;
  else target.removeAttribute("title");
}

export function mountTooltips() {
  // Each of these can change what is under a pointer that stands still.
  for (const type of ["hashchange", "pointerdown", "wheel", "keydown"])
    addEventListener(type, hideTooltip, { capture: true, passive: true });
  addEventListener("mouseover", titleClipped);
}
