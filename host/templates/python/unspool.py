"""What a plugin imports. `unspool plugin build` supplies the rest.

`plugin.py` defines `process(record, options)`, which yields records. It may also define:

- `Options`, a dataclass. Its fields' types, defaults and `Annotated` texts become the schema, and a
  `ValueError` from `__post_init__` refuses the manifest.
- `flush(options)`, which yields what is still held. Defining it makes the step stateful.
- `EVERY_RECORD = True`, to refuse a `filter` or a place in an `if`.
"""

from typing import Any

Record = dict[str, Any]


class Reject(Exception):
    """Raise it to fail the record, with a reason. Any other exception does too, with its line."""


class Skip(Exception):
    """Raise it to say why a record makes no output. Reasons are counted, so keep data out of them."""
