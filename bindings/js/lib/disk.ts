/** The real files, in Node. */
import { randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { dirname, join, resolve, sep } from "node:path";
import type { Files } from "./files.js";

/** The module knows only `/`, on any system. */
const withSlashes = (path: string) => path.replaceAll(sep, "/");

export const disk: Files = {
  open(path) {
    const file = fs.openSync(path, "r");
    return { read: (buffer) => fs.readSync(file, buffer), close: () => fs.closeSync(file) };
  },

  realPath: (path) => withSlashes(fs.realpathSync(path)),

  create(path, text) {
    fs.mkdirSync(dirname(path), { recursive: true });
    writeNew(path, text);
  },

  prepareToReplace(path) {
    const old = fs.statSync(path, { throwIfNoEntry: false });
    if (old && !(old.isFile() && old.mode & 0o222)) throw new Error("it is read-only, or not a plain file");
    const target = old ? fs.realpathSync(path) : resolve(path);
    fs.mkdirSync(dirname(target), { recursive: true });
    fs.accessSync(dirname(target), fs.constants.W_OK);
    return withSlashes(target);
  },

  replace(path, text) {
    const [draft, old] = [
      join(dirname(path), `.fansim-draft-${randomUUID()}`),
      fs.statSync(path, { throwIfNoEntry: false }),
    ];
    writeNew(draft, text);
    try {
      if (old) fs.chmodSync(draft, old.mode);
      fs.renameSync(draft, path);
    } finally {
      fs.rmSync(draft, { force: true });
    }
  },
};

function writeNew(path: string, text: string): void {
  const file = fs.openSync(path, "wx");
  try {
    fs.writeFileSync(file, text);
    fs.fsyncSync(file);
  } catch (error) {
    fs.rmSync(path);
    throw error;
  } finally {
    fs.closeSync(file);
  }
}
