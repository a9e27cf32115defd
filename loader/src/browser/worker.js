// A web worker of the loader. Its first message is the game's compiled module, and each later one a job.
// `worker.rs` reads its messages, and `inside.rs` is what it calls.

const REPORT_EVERY_MS = 15;

/** @typedef {{ memory: WebAssembly.Memory, greenroomWork: (length: number) => void }} Exports */

/** @type {WebAssembly.Module} */
let module;
/** @type {Exports} */
let wasm;
/** @type {Uint8Array} */
let input;
/** @type {Uint8Array<ArrayBuffer>} */
let output;
let written = 0;
let lastReport = 0;
let panic = "";

/** @type {(address: number, length: number) => Uint8Array} */
const bytesAt = (address, length) => new Uint8Array(wasm.memory.buffer, address >>> 0, length >>> 0);

/** @returns {number} the milliseconds since the last call */
function lap() {
  const before = lastReport;
  lastReport = performance.now();
  return lastReport - before;
}

/** @type {Record<string, (first: number, second: number) => void>} */
const host = {
  greenroomReadInput: (address) => bytesAt(address, input.length).set(input),
  greenroomBeginOutput(length) {
    output = new Uint8Array(length >>> 0);
    written = 0;
  },
  greenroomWriteOutput(address, length) {
    output.set(bytesAt(address, length), written);
    written += length >>> 0;
  },
  greenroomReport(fraction) {
    if (performance.now() >= lastReport + REPORT_EVERY_MS) postMessage(["report", lap(), fraction]);
  },
  greenroomNotePanic(address, length) {
    panic = new TextDecoder().decode(bytesAt(address, length));
  },
};

// The page's bindings are left out: they would run the game's `main`, and only a bundler knows where they are.
function instantiate() {
  /** @type {Record<string, WebAssembly.ModuleImports>} */
  const imports = {};
  for (const { module: from, name } of WebAssembly.Module.imports(module)) {
    const own = Object.keys(host).find((key) => name.includes(key));
    const missing = () => {
      throw new Error(`a web worker can't call ${name}`);
    };
    (imports[from] ??= {})[name] = own ? host[own] : missing;
  }
  wasm = /** @type {Exports} */ (new WebAssembly.Instance(module, imports).exports);
}

onmessage = (/** @type {MessageEvent<WebAssembly.Module | Uint8Array>} */ { data }) => {
  if (data instanceof WebAssembly.Module) {
    module = data;
    instantiate();
    return postMessage(["started"]);
  }
  input = data;
  lap();
  try {
    wasm.greenroomWork(input.length);
    postMessage(["done", lap(), output], [output.buffer]);
  } catch (error) {
    // A failed allocation traps with no message. After any trap, the instance's memory can't be trusted.
    postMessage(["crashed", lap(), panic || `${error}, most likely for lack of memory`]);
    panic = "";
    instantiate();
  }
};
