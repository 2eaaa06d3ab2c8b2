// What a search finds in a listing: instructions by their text, address or source line.

import { hex } from "../ui/format.js";

/** @import { Program } from "./program.js" */

/** An address as disassemblers and links write it: `0x0000212c`, `0000212C:` or `4:0x212c`. */
const ADDRESS = /^(?:(\d+):)?(?:0x)?([\da-f]+):?$/;
/** The diff counts the short and the long encoding of an instruction as one mnemonic. */
const MNEMONIC = /^(\S+?)(?:_e32|_e64)?(?:\s|$)/;

/** Each row's text, address and source line in lower case. @type {WeakMap<Program, string[][]>} */
const searchable = new WeakMap();

/** What is searched for, in lower case and without its quotes. @param {string} search */
export function readSearch(search) {
  const given = search.trim().toLowerCase();
  const [, quoted] = /^"(.+)"$/.exec(given) ?? [];
  return { wanted: quoted ?? given, isWhole: quoted !== undefined };
}

/**
 * A test of whether `wanted` is the address of a row.
 * @param {Program} program
 * @param {string} wanted
 * @returns {(row: number) => boolean}
 */
export function addressTest({ code }, wanted) {
  const [, id, digits] = ADDRESS.exec(wanted) ?? [];
  const address = Number(`0x${digits}`);
  return (row) => code.address[row] === address && (!id || code.code_object[row] === Number(id));
}

/**
 * A test of whether a search finds a row. Text in quotes must be its whole mnemonic or source line.
 * @param {Program} program
 * @param {string} search
 * @returns {(row: number) => boolean}
 */
export function rowTest(program, search) {
  const { wanted, isWhole } = readSearch(search);
  if (!wanted) return () => false;
  /** @param {number} row */
  const textsOf = (row) =>
    [program.textOf(row), hex(program.placeOf(row).address), program.sourceOf(row)].map((text) =>
      text.toLowerCase(),
    );
  const all = searchable.get(program) ?? program.rows.map(textsOf);
  searchable.set(program, all);
  const hasAddress = addressTest(program, wanted);
  // Line 8 is not line 82.
  const namesLine = /:\d+$/.test(wanted);
  return (row) => {
    const [text = "", address = "", source = ""] = all[row] ?? [];
    if (isWhole) return MNEMONIC.exec(text)?.[1] === wanted || source === wanted;
    const isInSource = namesLine ? source.endsWith(wanted) : source.includes(wanted);
    return hasAddress(row) || text.includes(wanted) || address.includes(wanted) || isInSource;
  };
}
