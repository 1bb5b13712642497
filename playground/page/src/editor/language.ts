// Highlighting. It only guesses from single tokens: the meaning comes from the checker.

import { StreamLanguage, type StringStream } from "@codemirror/language";

const KEYWORDS = new Set(
  "fn let in if then else match case region return pub module import extern data type".split(" "),
);
/** Special only where the grammar expects them, so not coloured where they are used as names. */
const SOFT_KEYWORDS = new Set("of end with as linear affine mut".split(" "));
const BUILT_IN_FORMS = new Set("drop copy inl inr".split(" "));
const LOWER_CASE_TYPES = new Set("bool i32 i64 f32 f64 str".split(" "));

const NUMBER = /^(?:0x[\da-f_]+|0[ob][\d_]+|\d[\d_]*(?:\.\d[\d_]*)?(?:e[+-]?\d+)?)(?:[if](?:32|64))?/i;
const WORD = /^[\p{XID_Start}_]\p{XID_Continue}*/u;

interface State {
  commentDepth: number;
  inString: boolean;
  /** For each open brace inside `${…}`, that one included, whether a string goes on after it closes. */
  braces: readonly boolean[];
  previous: string;
}

function blockComment(stream: StringStream, state: State): string {
  while (state.commentDepth > 0 && !stream.eol()) {
    if (stream.match("/*")) state.commentDepth++;
    else if (stream.match("*/")) state.commentDepth--;
    else stream.next();
  }
  return "comment";
}

function string(stream: StringStream, state: State): string {
  while (state.inString && !stream.eol()) {
    if (stream.match("${")) {
      state.braces = [...state.braces, true];
      state.inString = false;
      break;
    }
    const next = stream.next();
    if (next === "\\") stream.next();
    state.inString = next !== '"';
  }
  return "string";
}

function word(stream: StringStream, { previous }: State): string | null {
  const text = stream.current();
  if (/^\p{Lu}/u.test(text)) return "typeName";
  if (previous === ".") return null;
  if (text === "true" || text === "false") return "bool";
  if (text === "let") stream.eat("!");
  if (KEYWORDS.has(text)) return "keyword";
  if (previous === "fn") return "variableName.definition";
  if (BUILT_IN_FORMS.has(text) && stream.match(/^[([]/, false)) return "keyword";
  if (SOFT_KEYWORDS.has(text) && !stream.match(/^(?:\(|\s*[:=])/, false)) return "keyword";
  return LOWER_CASE_TYPES.has(text) ? "typeName" : null;
}

function style(stream: StringStream, state: State): string | null {
  if (state.commentDepth > 0) return blockComment(stream, state);
  if (state.inString) return string(stream, state);
  if (stream.match(/^(?:\/\/|--).*/) || (stream.column() === stream.indentation() && stream.match(/^#.*/)))
    return "comment";
  if (stream.match("/*")) {
    state.commentDepth = 1;
    return blockComment(stream, state);
  }
  if (stream.eat('"')) {
    state.inString = true;
    return string(stream, state);
  }
  if (state.braces.length > 0 && stream.eat("{")) {
    state.braces = [...state.braces, false];
    return null;
  }
  if (state.braces.length > 0 && stream.eat("}")) {
    state.inString = state.braces.at(-1) === true;
    state.braces = state.braces.slice(0, -1);
    return state.inString ? string(stream, state) : null;
  }
  if (stream.match(NUMBER)) return "number";
  if (stream.match(WORD)) return word(stream, state);
  if (stream.match(/^@\w+/)) return "meta";
  stream.next();
  return null;
}

export const ephapax = StreamLanguage.define<State>({
  name: "ephapax",
  startState: () => ({ commentDepth: 0, inString: false, braces: [], previous: "" }),
  token(stream, state) {
    if (stream.eatSpace()) return null;
    const found = style(stream, state);
    state.previous = stream.current();
    return found;
  },
  languageData: {
    commentTokens: { line: "//", block: { open: "/*", close: "*/" } },
    closeBrackets: { brackets: ["(", "[", "{", '"'] },
  },
});
