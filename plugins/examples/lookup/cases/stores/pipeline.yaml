{ type: ../../lookup.wasm, table: stores.csv, field: store, into: place }
