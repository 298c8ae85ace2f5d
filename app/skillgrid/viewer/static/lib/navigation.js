// Moving between pages without a reload.

export function go(path) {
  history.pushState(null, "", path);
  refresh();
}

export const refresh = () => dispatchEvent(new PopStateEvent("popstate"));

export function retitle() {
  document.title = `${document.querySelector("main h1").textContent} · Skillgrid`;
}
