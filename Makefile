.PHONY: engine
engine:
	PYO3_BUILD_EXTENSION_MODULE=1 cargo build -p sealtrace-engine
	cp "$$(ls -t target/debug/lib*engine.so | head -1)" backend/sealtrace/.engine.$$$$.so && mv backend/sealtrace/.engine.$$$$.so backend/sealtrace/_engine.abi3.so

.PHONY: openapi
openapi:
	.venv/bin/python -m sealtrace.api > frontend/openapi.json
