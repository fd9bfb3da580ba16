{ type: ../../local-time.wasm }
