const INTERVAL_MS = 1500;

/** Repeats `step` until the page is left. A tab that is out of sight sends nothing. */
export async function poll(signal, step) {
  while (!signal.aborted) {
    await new Promise((resume) => setTimeout(resume, INTERVAL_MS));
    if (!signal.aborted && !document.hidden) await step();
  }
}
