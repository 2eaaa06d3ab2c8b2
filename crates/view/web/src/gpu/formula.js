// Parses the formulas that the user types. Their text is never run as code.
//
//   formulas = formula { ";" formula }
//   formula  = [ name "=" ] sum
//   sum      = product { ("+" | "-") product }
//   product  = factor { ("*" | "/") factor }
//   factor   = number | name | "-" factor | "(" sum ")" | function "(" sum { "," sum } ")"

/** The value of an expression, given that of each name. @typedef {(valueFor: (name: string) => number) => number} Expression */
/** @typedef {{ name: string, evaluate: Expression, uses: string[] }} Formula */
/** @typedef {{ kind: "number" | "name" | "sign" | "end", text: string, start: number }} Token */

/** This also bounds how deeply the parser calls itself. */
const MOST_CHARACTERS = 1000;
const TOKEN =
  /(?<number>(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?)|(?<word>[a-z_]\w*)|"(?<quoted>[^"]*)"|\S/gi;

/** @type {Record<string, (left: number, right: number) => number>} */
const OPERATORS = {
  "+": (left, right) => left + right,
  "-": (left, right) => left - right,
  "*": (left, right) => left * right,
  "/": (left, right) => (right ? left / right : Number.NaN),
};

/** @type {Map<string, { apply: (...values: number[]) => number, mostValues: number }>} */
const FUNCTIONS = new Map([
  ["min", { apply: Math.min, mostValues: Infinity }],
  ["max", { apply: Math.max, mostValues: Infinity }],
  ["abs", { apply: Math.abs, mostValues: 1 }],
]);

/** What is wrong with a formula, in words for the user. */
export class FormulaError extends Error {}

/**
 * @param {string} text
 * @param {string[]} names Those that it may use. A formula may also use those before it.
 * @returns {Formula[]}
 * @throws {FormulaError}
 */
export function parseFormulas(text, names) {
  if (text.length > MOST_CHARACTERS)
    throw new FormulaError(`Formulas may have ${MOST_CHARACTERS} characters, not ${text.length}.`);
  return new Parser(text, names).formulas();
}

/** A name as a formula has to spell it. @param {string} name */
export const spelled = (name) => (/^[a-z_]\w*$/i.test(name) ? name : `"${name}"`);

/** @param {RegExpExecArray} match @returns {Token} */
function tokenOf({ 0: all, groups: { number, word, quoted } = {}, index: start }) {
  const name = word ?? quoted;
  if (name !== undefined) return { kind: "name", text: name, start };
  return { kind: number ? "number" : "sign", text: all, start };
}

/** @param {Token} token @param {string} message */
const errorAt = ({ start }, message) => new FormulaError(`At character ${start + 1}: ${message}.`);

class Parser {
  #text;
  #names;
  #tokens;
  #position = 0;
  /** The names in the formula that is being read. @type {string[]} */
  #uses = [];

  /** @param {string} text @param {string[]} names */
  constructor(text, names) {
    this.#text = text;
    this.#names = [...names];
    this.#tokens = Array.from(text.matchAll(TOKEN), tokenOf);
  }

  /** @param {number} [ahead] @returns {Token} */
  #peek(ahead = 0) {
    const start = this.#text.length;
    return this.#tokens[this.#position + ahead] ?? { kind: "end", text: "", start };
  }

  /** @param {string} sign @param {number} [ahead] */
  #sees(sign, ahead = 0) {
    const { kind, text } = this.#peek(ahead);
    return kind === "sign" && text === sign;
  }

  /** Moves past the next token if it is one of `signs`, and gives it. @param {...string} signs */
  #take(...signs) {
    const sign = signs.find((sign) => this.#sees(sign));
    if (sign) this.#position++;
    return sign;
  }

  /** @param {string} what */
  #expected(what) {
    const token = this.#peek();
    if (this.#sees('"')) return errorAt(token, "this quotation mark is not closed");
    return errorAt(token, `expected ${what}, not ${token.kind === "end" ? "the end" : token.text}`);
  }

  formulas() {
    const all = [];
    while (this.#peek().kind !== "end") {
      all.push(this.#formula());
      if (!this.#take(";") && this.#peek().kind !== "end") throw this.#expected("+, -, *, / or ;");
    }
    return all;
  }

  /** @returns {Formula} */
  #formula() {
    const first = this.#peek();
    const isNamed = first.kind === "name" && this.#sees("=", 1);
    if (isNamed) {
      if (this.#names.includes(first.text))
        throw errorAt(first, `the name ${spelled(first.text)} is taken`);
      this.#position += 2;
    }
    this.#uses = [];
    const evaluate = this.#sum();
    if (isNamed) this.#names.push(first.text);
    const name = isNamed ? first.text : this.#text.slice(first.start, this.#peek().start).trim();
    return { name, evaluate, uses: this.#uses };
  }

  /** @returns {Expression} */
  #sum() {
    return this.#chain(["+", "-"], () => this.#chain(["*", "/"], () => this.#factor()));
  }

  /**
   * Operands with any of `signs` between them, taken from the left.
   * @param {string[]} signs
   * @param {() => Expression} operand
   */
  #chain(signs, operand) {
    let result = operand();
    for (;;) {
      const apply = OPERATORS[this.#take(...signs) ?? ""];
      if (!apply) return result;
      const [left, right] = [result, operand()];
      result = (valueFor) => apply(left(valueFor), right(valueFor));
    }
  }

  /** @returns {Expression} */
  #factor() {
    if (this.#take("-")) {
      const operand = this.#factor();
      return (valueFor) => -operand(valueFor);
    }
    if (this.#take("(")) {
      const inner = this.#sum();
      if (!this.#take(")")) throw this.#expected(")");
      return inner;
    }
    const token = this.#peek();
    if (token.kind !== "number" && token.kind !== "name")
      throw this.#expected("a number, a name or (");
    this.#position++;
    if (token.kind === "number") return () => Number(token.text);
    return this.#take("(") ? this.#call(token) : this.#variable(token);
  }

  /** @param {Token} token @returns {Expression} */
  #variable(token) {
    const name = token.text;
    if (!this.#names.includes(name)) {
      const known = this.#names.map(spelled).join(", ");
      throw errorAt(token, `there is no ${spelled(name)}. The names are ${known}`);
    }
    this.#uses.push(name);
    return (valueFor) => valueFor(name);
  }

  /** @param {Token} token @returns {Expression} */
  #call(token) {
    const called = FUNCTIONS.get(token.text);
    if (!called) {
      const known = [...FUNCTIONS.keys()].join(", ");
      throw errorAt(token, `there is no function ${token.text}. The functions are ${known}`);
    }
    const operands = [this.#sum()];
    while (operands.length < called.mostValues && this.#take(",")) operands.push(this.#sum());
    if (!this.#take(")")) throw this.#expected(")");
    return (valueFor) => called.apply(...operands.map((operand) => operand(valueFor)));
  }
}
