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
  try {
    element.innerHTML = await (await fetch(element.dataset.fetch)).text();
    drawCharts(element);
  } catch {
    element.firstElementChild.textContent = "The dashboard did not answer. Reload to try again.";
  }
}

drawCharts(document);
document.querySelectorAll("[data-fetch]").forEach(fetchDeferred);
