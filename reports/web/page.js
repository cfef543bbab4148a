// Draws each <figure> from the JSON inside it, in the page's own colours.
"use strict";

function theme() {
  const style = getComputedStyle(document.body);
  const colour = (name) => style.getPropertyValue(name);
  const axis = { gridcolor: colour("--line"), zerolinecolor: colour("--quiet"), automargin: true };
  return {
    layout: {
      font: { family: style.fontFamily, size: 12, color: colour("--quiet") },
      paper_bgcolor: "rgba(0,0,0,0)",
      plot_bgcolor: "rgba(0,0,0,0)",
      margin: { l: 8, r: 12, t: 16, b: 8 },
      legend: { orientation: "h", x: 0, y: 1.02, yanchor: "bottom" },
      hoverlabel: { bgcolor: colour("--card"), font: { color: colour("--ink") }, namelength: -1 },
      // On a touch screen, a drag must scroll the page.
      dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom",
      xaxis: { ...axis, showgrid: false, linecolor: colour("--line"), ticks: "outside", tickcolor: colour("--line") },
      yaxis: axis,
    },
  };
}

function drawCharts(root) {
  for (const element of root.querySelectorAll("figure")) {
    const figures = JSON.parse(element.querySelector("script").textContent);
    const menu = element.querySelector("select");
    const plot = element.querySelector(".plot");
    const draw = () => {
      const { data, layout: { height = 340, ...layout } } = figures[menu ? menu.selectedIndex : 0];
      plot.style.height = `${height}px`;
      Plotly.react(plot, data, { ...layout, template: theme() }, { displayModeBar: false, responsive: true });
    };
    menu?.addEventListener("change", draw);
    draw();
  }
}

async function fetchDeferred(element) {
  let problem = "The dashboard did not answer. Reload to try again.";
  try {
    const reply = await fetch(element.dataset.fetch);
    problem = "This part could not be made. The dashboard's log says why.";
    if (!reply.ok) throw new Error(reply.statusText);
    element.innerHTML = await reply.text();
    start(element);
  } catch {
    element.innerHTML = `<p class="note">${problem}</p>`;
  }
  delete element.dataset.fetch;
}

function start(root) {
  drawCharts(root);
  root.querySelectorAll("[data-fetch]").forEach(fetchDeferred);
}

start(document);
