// Keeps values for as long as the tab is open. Where the browser blocks storage, they last until a reload.

export function load(key) {
  try {
    return JSON.parse(sessionStorage.getItem(`gesturewire.${key}`));
  } catch {
    return null;
  }
}

export function save(key, value) {
  try {
    sessionStorage.setItem(`gesturewire.${key}`, JSON.stringify(value));
  } catch {
    // The page works without storage.
  }
}
