from pathlib import Path

import pytest

from sealtrace.errors import BadInput
from sealtrace.imports.offers import Passed
from sealtrace.imports.paths import Selection


def test_a_file_that_cannot_be_opened_is_listed_unless_it_was_named(tmp_path: Path) -> None:
    """Removed, as by a rotation, since permissions would not stop a test that runs as root."""
    log = tmp_path / "audit.log.5"
    log.write_bytes(b"text")
    in_folder, named = Selection([str(tmp_path)]), Selection([str(log)])
    log.unlink()
    [offer] = in_folder.offers()
    assert isinstance(offer, Passed)
    assert offer.reason.startswith("cannot be read")
    with pytest.raises(BadInput, match="Cannot read"):
        list(named.offers())
