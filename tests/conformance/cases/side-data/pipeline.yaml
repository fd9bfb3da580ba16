type: ../../conformance.wasm
text: marked.txt
list: [empty.txt, marked.txt]
map: { one: pipeline.yaml }
