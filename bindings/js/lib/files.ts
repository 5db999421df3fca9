/** Where the library's files come from: texts that the caller gave, or else the disk if there is one. */

/** A file that is open. */
export interface Reader {
  /** Fills what it can, and says how much that was. */
  read(buffer: Uint8Array): number;
  close(): void;
}

/** The library's `Files`. A failure is an `Error`, whose `code` is `ENOENT` if a file is missing. */
export interface Files {
  open(path: string): Reader;
  realPath(path: string): string;
  create(path: string, text: string): void;
  prepareToReplace(path: string): string;
  replace(path: string, text: string): void;
}

/** Files' contents by their paths. */
export type GivenFiles = Readonly<Record<string, string | Uint8Array>>;

let disk: Files | undefined;

export function useDisk(files: Files): void {
  disk = files;
}

/** Given files stand in for the whole disk, so a call does the same in Node and in a browser. */
export function files(given?: GivenFiles): Files {
  return given === undefined && disk ? disk : inMemory(given ?? {});
}

function inMemory(given: GivenFiles): Files {
  const byPath = new Map(Object.entries(given).map(([path, content]) => [whole(path), content]));
  const find = (path: string) => {
    const content = byPath.get(whole(path));
    if (content === undefined) throw Object.assign(new Error("it is not among `files`"), { code: "ENOENT" });
    return content;
  };
  const refuse = () => {
    throw new Error("files are written only in Node, without the option `files`");
  };
  return {
    open(path) {
      const content = find(path);
      let rest = typeof content === "string" ? new TextEncoder().encode(content) : content;
      return {
        read(buffer) {
          const part = rest.subarray(0, buffer.length);
          buffer.set(part);
          rest = rest.subarray(part.length);
          return part.length;
        },
        close() {},
      };
    },
    realPath(path) {
      find(path);
      return whole(path);
    },
    create: refuse,
    prepareToReplace: refuse,
    replace: refuse,
  };
}

/** The one spelling of a path: from the root, with no `.` or `..`. */
function whole(path: string): string {
  const steps: string[] = [];
  for (const step of path.split(/[/\\]/)) {
    if (step === "..") steps.pop();
    else if (step !== "." && step !== "") steps.push(step);
  }
  return `/${steps.join("/")}`;
}
