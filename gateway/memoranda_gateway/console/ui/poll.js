const INTERVAL_MS = 1500;

/** Repeats `step` until the page is left or `step` returns true. A tab that is out of sight sends nothing. */
export async function poll(signal, step) {
  do {
    await new Promise((resume) => setTimeout(resume, INTERVAL_MS));
  } while (!signal.aborted && (document.hidden || !(await step())));
}
