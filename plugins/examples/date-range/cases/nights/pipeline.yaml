{ type: ../../date-range.wasm, start: arrive, end: leave, into: night }
