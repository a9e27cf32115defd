// Downloads the game behind the page's bar, and starts it. The game then takes the bar over.
"use strict";

(async () => {
  const SILENCE_MS = 5000;
  /** For a page that doesn't state the size. WebAssembly packs to about a third. */
  const USUAL_BYTES = 9e6;

  const { module = "", wasm = "", bytes, share } = /** @type {HTMLElement} */ (document.currentScript).dataset;
  /** @type {(name: string) => HTMLElement} */
  const element = (name) => /** @type {HTMLElement} */ (document.getElementById(`greenroom-${name}`));
  const bar = /** @type {HTMLProgressElement} */ (element("progress"));
  const showPercent = () => (element("percent").textContent = `${Math.floor(100 * bar.position)}%`);
  new MutationObserver(showPercent).observe(bar, { attributes: true });

  /**
   * Counts the bytes as they come. `Content-Length` is of no use, since hosts compress the file.
   * @param {ReadableStream<Uint8Array>} body
   */
  async function showProgress(body) {
    const [reader, label, total] = [body.getReader(), element("label"), Number(bytes) || USUAL_BYTES];
    const title = label.textContent;
    for (let received = 0; ; ) {
      const silence = setTimeout(() => (label.textContent = "Waiting for the connection"), SILENCE_MS);
      const { value } = await reader.read().finally(() => clearTimeout(silence));
      label.textContent = title;
      received = value ? received + value.length : total;
      bar.value = Math.max(bar.value, Number(share) * Math.min(1, received / total));
      if (!value) return;
    }
  }

  async function download() {
    const response = await fetch(wasm);
    if (!response.ok) throw new Error(`the server says ${response.status} for ${wasm.split("?")[0]}`);
    showProgress(/** @type {ReadableStream<Uint8Array>} */ (response.clone().body)).catch(() => {
      // Compiling fails for the same cause, and says so.
    });
    return response;
  }

  try {
    if (location.protocol === "file:") throw new Error("it has to come from a web server, not from a file");
    /** @type {[{ default: (options: { module_or_path: Response }) => Promise<unknown> }, Response]} */
    const [bindings, response] = await Promise.all([import(module), download()]);
    await bindings.default({ module_or_path: response });
  } catch (error) {
    console.error(error);
    const message = element("message");
    message.textContent ||= `The game can't start: ${error instanceof Error ? error.message : error}`;
    message.hidden = false;
  }
})();
