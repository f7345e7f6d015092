// What is wrong with the open page, as lists of descriptions. The browser tests run this.
const all = (selector) => [...document.querySelectorAll(selector)].filter((node) => node.checkVisibility());
const describe = (node) => `<${node.tagName}> ${node.textContent.slice(0, 60)}`;
const hasOwnText = (node) => [...node.childNodes].some((it) => it.nodeType === Node.TEXT_NODE && it.data.trim());

function luminance(colour) {
  const [red, green, blue] = colour.match(/[\d.]+/g).map((value) => {
    const share = value / 255;
    return share <= 0.04045 ? share / 12.92 : ((share + 0.055) / 1.055) ** 2.4;
  });
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
}

function background(node) {
  const colour = getComputedStyle(node).backgroundColor;
  return colour === "rgba(0, 0, 0, 0)" ? background(node.parentElement) : colour;
}

function contrast(node) {
  const style = getComputedStyle(node);
  const both = [node instanceof SVGElement ? style.fill : style.color, background(node)].map(luminance);
  return (Math.max(...both) + 0.05) / (Math.min(...both) + 0.05);
}

function leavesItsChart(text) {
  const own = text.getBoundingClientRect();
  const chart = text.ownerSVGElement.getBoundingClientRect();
  return own.width > 0 && (own.left < chart.left - 2 || own.right > chart.right + 2);
}

// The first case of each kind stands for the rest.
for (const kind of new Set(all("details").map((node) => node.dataset.kind))) {
  document.querySelector(`details[data-kind="${kind}"]`).open = true;
}
return {
  clipped: [
    ...all("html, .scroll, .list, pre, td").filter((node) => node.scrollWidth > node.clientWidth + 1),
    ...all("svg text").filter(leavesItsChart),
  ].map(describe),
  faint: all("body *").filter((node) => hasOwnText(node) && contrast(node) < 4.5).map(describe),
  unnamed: all(".scroll, .list").filter((node) => node.role !== "region" || !node.ariaLabel).map(describe),
  loaded: performance.getEntriesByType("resource").map((entry) => entry.name),
};
