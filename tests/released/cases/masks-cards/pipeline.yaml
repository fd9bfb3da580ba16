{ type: ../../redact.wasm, fields: [card, payer.phone], keep_last: 4 }
