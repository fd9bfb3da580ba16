{ type: ../../window.wasm, by: level, seconds: 60 }
