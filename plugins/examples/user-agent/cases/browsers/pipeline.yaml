{ type: ../../user-agent.wasm }
