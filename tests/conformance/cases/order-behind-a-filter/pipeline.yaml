{ type: ../../conformance.wasm, filter: '!has(by)' }
