"""`python -m sealtrace.api` prints the OpenAPI document. It needs no data folder."""

import json

from sealtrace.api.app import Api

print(json.dumps(Api().openapi(), indent=2))
