// PixiJS's side of the benchmark. It takes the same commands as Greenroom's probe, and draws nothing meanwhile.

import { Application, Assets } from "pixi.js";

const app = new Application();
await app.init({ preference: "webgl", width: 960, height: 540, autoStart: false });
app.canvas.id = "greenroom";
document.body.append(app.canvas);

/** @param {string[]} paths */
async function load(paths) {
  const urls = paths.map((path) => new URL(path.split("/").map(encodeURIComponent).join("/"), document.baseURI).href);
  /** @type {Record<string, import("pixi.js").Texture>} */
  const textures = await Assets.load(urls);
  for (const texture of Object.values(textures)) app.renderer.texture.initSource(texture.source);
  console.log(JSON.stringify({ scene: "level", assets: Object.keys(textures).length, failed: [] }));
}

/** @type {{ push: (command: [string, string[]]) => void }} */
const commands = { push: ([, paths]) => void load(paths) };
Object.assign(window, { commands });
await load([]);
