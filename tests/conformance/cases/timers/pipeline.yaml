{ type: ../../conformance.wasm }
