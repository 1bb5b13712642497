// The postcard format, as combinators: a codec is built the way its Rust type is.

export interface Codec<T> {
  write(value: T, out: Writer): void;
  read(input: Reader): T;
}

type ValueOf<C> = C extends Codec<infer T> ? T : never;
type Variant<Table> = { [Tag in keyof Table]: { tag: Tag; value: ValueOf<Table[Tag]> } }[keyof Table];

class Writer {
  /** V8 keeps an array of up to 64 bytes on its heap, where it costs far less. */
  buffer = new Uint8Array(64);
  length = 0;

  byte(value: number): void {
    this.#reserve(1);
    this.buffer[this.length++] = value;
  }

  put(bytes: Uint8Array): void {
    this.#reserve(bytes.length);
    this.buffer.set(bytes, this.length);
    this.length += bytes.length;
  }

  #reserve(count: number): void {
    if (this.length + count <= this.buffer.length) return;
    const larger = new Uint8Array(Math.max(this.length + count, 2 * this.length));
    larger.set(this.buffer);
    this.buffer = larger;
  }
}

class Reader {
  at = 0;

  constructor(readonly buffer: Uint8Array) {}

  byte(): number {
    return this.buffer[this.at++] ?? damaged();
  }

  take(length: number): Uint8Array {
    this.at += length;
    return this.at > this.buffer.length ? damaged() : this.buffer.slice(this.at - length, this.at);
  }
}

function damaged(): never {
  throw new Error("the guest's response is damaged, or comes from another version of Ephapax");
}

export function encode<T>(codec: Codec<T>, value: T): Uint8Array {
  const out = new Writer();
  codec.write(value, out);
  return out.buffer.slice(0, out.length);
}

export function decode<T>(codec: Codec<T>, buffer: Uint8Array): T {
  const input = new Reader(buffer);
  const value = codec.read(input);
  return input.at === buffer.length ? value : damaged();
}

/** Seven bits a byte, the lowest first. */
function unsigned(bits: number): Codec<number> {
  const most = 2 ** bits - 1;
  return {
    write(value, out) {
      if (!Number.isInteger(value) || value < 0 || value > most) {
        throw new RangeError(`${value} is not a whole number from 0 to 2^${bits} - 1`);
      }
      for (; value >= 128; value = Math.floor(value / 128)) out.byte(128 + (value % 128));
      out.byte(value);
    },
    read(input) {
      for (let value = 0, scale = 1; ; scale *= 128) {
        const byte = input.byte();
        value += (byte & 127) * scale;
        if (byte < 128) return value;
      }
    },
  };
}

export const u16 = unsigned(16);
export const u32 = unsigned(32);
export const u64 = unsigned(64);
export const unit: Codec<null> = { write: () => undefined, read: () => null };

export const bytes: Codec<Uint8Array> = {
  write(value, out) {
    u32.write(value.length, out);
    out.put(value);
  },
  read: (input) => input.take(u32.read(input)),
};

function convert<Wire, T>(wire: Codec<Wire>, to: (value: T) => Wire, from: (value: Wire) => T): Codec<T> {
  return { write: (value, out) => wire.write(to(value), out), read: (input) => from(wire.read(input)) };
}

const encoder = new TextEncoder();
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

/** Throws where `TextEncoder` would quietly write something else. `what` names the value in the error. */
export function encodeText(text: unknown, what: string): Uint8Array {
  if (typeof text !== "string") throw new TypeError(`${what} must be a string, not ${typeof text}`);
  if (!text.isWellFormed()) throw new TypeError(`${what} holds half of a surrogate pair`);
  return encoder.encode(text);
}

export const bool: Codec<boolean> = convert(u32, Number, Boolean);
export const string: Codec<string> = convert(
  bytes,
  (text) => encodeText(text, "a name or an argument"),
  (utf8) => decoder.decode(utf8),
);

/** An enum whose variants have no fields. */
export function oneOf<const Name>(...names: Name[]): Codec<Name> {
  return convert(
    u32,
    (name) => indexIn(names, name),
    (index) => names[index] ?? damaged(),
  );
}

function indexIn<Name>(names: Name[], name: Name): number {
  if (!names.includes(name)) throw new TypeError(`${String(name)} is not one of ${names.join(", ")}`);
  return names.indexOf(name);
}

export function option<T>(some: Codec<T>): Codec<T | null> {
  return {
    write(value, out) {
      bool.write(value !== null, out);
      if (value !== null) some.write(value, out);
    },
    read: (input) => (bool.read(input) ? some.read(input) : null),
  };
}

export function list<T>(item: Codec<T>): Codec<T[]> {
  return {
    write(items, out) {
      u32.write(items.length, out);
      for (const value of items) item.write(value, out);
    },
    read: (input) => Array.from({ length: u32.read(input) }, () => item.read(input)),
  };
}

export function tuple<T extends unknown[]>(...items: { [Index in keyof T]: Codec<T[Index]> }): Codec<T> {
  return {
    write: (values, out) => items.forEach((item, index) => item.write(values[index], out)),
    read: (input) => items.map((item) => item.read(input)) as T,
  };
}

/** The fields are in declared order. */
export function struct<T extends object>(table: { [Name in keyof T]: Codec<T[Name]> }): Codec<T> {
  const names = Object.keys(table) as (keyof T)[];
  return {
    write(value, out) {
      for (const name of names) table[name].write(value[name], out);
    },
    read(input) {
      const value = {} as T;
      for (const name of names) value[name] = table[name].read(input);
      return value;
    },
  };
}

/** The variants are in declared order. */
export function variants<Table extends Record<string, Codec<unknown>>>(table: Table): Codec<Variant<Table>> {
  const tags = oneOf(...Object.keys(table));
  return {
    write({ tag, value }, out) {
      tags.write(String(tag), out);
      table[tag]?.write(value, out);
    },
    read(input) {
      const tag = tags.read(input);
      return { tag, value: table[tag]?.read(input) } as Variant<Table>;
    },
  };
}
