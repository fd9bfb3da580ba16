// What a plugin imports. `unspool plugin build` supplies the rest.
//
// plugin.js exports `process(record, options)`, which yields records. It may also export:
//
// - `schema`, a JSON Schema of its options, whose defaults are filled in.
// - `configure(options)`, which may throw to refuse the manifest, or return other options to use.
// - `flush(options)`, which yields what is still held. Exporting it makes the step stateful.
// - `everyRecord = true`, to refuse a `filter` or a place in an `if`.
//
// A number that a double would change, such as 1.10 or a 64-bit id, arrives as a `Number` object. It
// computes like any number, `String` gives its digits, and it is written back as it came.

/** Throw it to fail the record, with a reason. Any other error does too, with its line. */
export class Reject extends Error {
  name = "Reject";
}

/** Throw it to say why a record makes no output. Reasons are counted, so keep data out of them. */
export class Skip extends Error {
  name = "Skip";
}
