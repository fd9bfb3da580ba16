steps:
  - type: ../../plugin-name.wasm
    field: text
    min_length: 2
