export function go(path) {
  history.pushState(null, "", path);
  refresh();
}

export const refresh = () => dispatchEvent(new PopStateEvent("popstate"));
