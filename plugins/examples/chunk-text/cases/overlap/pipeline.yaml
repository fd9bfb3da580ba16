{ type: ../../chunk-text.wasm, field: text, words: 3, overlap: 1 }
