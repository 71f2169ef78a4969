// Reads the page's data: named blocks, each deflated and in base64. One is JSON, and the others are
// columns of unsigned LEB128 numbers.

/** Even numbers stand for 0, 1, 2 and so on, and odd ones for -1, -2. @param {number} value */
export function signedOf(value) {
  const half = Math.floor(value / 2);
  return value === 2 * half ? half : -half - 1;
}

export class Column {
  /** @param {Uint8Array} bytes */
  constructor(bytes) {
    this.bytes = bytes;
    this.at = 0;
  }

  next() {
    const byte = this.bytes[this.at++];
    return byte > 0x7f ? byte - 0x80 + 0x80 * this.nextAfterFirst() : byte;
  }

  /** Multiplies, since shifts stop at 32 bits. */
  nextAfterFirst() {
    let value = 0;
    for (let scale = 1; ; scale *= 0x80) {
      const byte = this.bytes[this.at++];
      value += (byte & 0x7f) * scale;
      if (!(byte > 0x7f)) return value;
    }
  }

  nextSigned() {
    return signedOf(this.next());
  }

  /** @param {number} count */
  take(count) {
    return this.fill(new Int32Array(count));
  }

  /** @template {Int32Array | Float64Array} T @param {T} values */
  fill(values) {
    // Where every number is one byte, the browser can copy them.
    if (this.bytes.length === values.length) values.set(this.bytes);
    else for (let i = 0; i < values.length; i++) values[i] = this.next();
    return values;
  }

  /** Reads lengths, and gives where each begins and where the last ends. @param {number} count */
  takeOffsets(count) {
    const offsets = new Int32Array(count + 1);
    for (let i = 0; i < count; i++) offsets[i + 1] = offsets[i] + this.next();
    return offsets;
  }
}

/** @typedef {Record<string, Column>} Columns */

/** @param {string} base64 */
function bytesOf(base64) {
  const binary = atob(base64);
  const packed = new Uint8Array(binary.length);
  for (let i = 0; i < binary.length; i++) packed[i] = binary.charCodeAt(i);
  return packed;
}

/** @param {string} base64 */
async function inflate(base64) {
  const inflater = new DecompressionStream("deflate");
  const stream = new Response(bytesOf(base64)).body?.pipeThrough(inflater);
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

export async function readBlocks() {
  /** @type {Columns} */
  const columns = {};
  await Promise.all(
    Array.from(document.querySelectorAll("[data-block]"), async (block) => {
      const name = block.getAttribute("data-block") ?? "";
      columns[name] = new Column(await inflate(block.textContent));
    }),
  );
  if (!columns.details) throw new Error("the file is cut short");
  /** @type {Details} */
  const details = JSON.parse(new TextDecoder().decode(columns.details.bytes));
  return { details, columns };
}
