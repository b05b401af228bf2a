import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from backend.tests.support import Server
from sealtrace.errors import BadInput
from sealtrace.imports import upload
from sealtrace.imports.offers import File, Offer, Passed
from sealtrace.text import lossless

paths = st.binary(min_size=1).map(lossless)
contents = st.lists(st.sampled_from([b"\r", b"\n", b"--", b"a"]) | st.binary()).map(b"".join)


def content_of(offer: Offer) -> bytes | str:
    if isinstance(offer, Passed):
        return offer.reason
    return b"".join(iter(lambda: offer.read(7), b""))


@given(st.lists(st.tuples(paths, contents | st.just("is a device"))), st.integers(1, 300))
def test_offers_survive_any_split(sent: list[tuple[str, bytes | str]], size: int) -> None:
    content_type, body = upload.encode(
        Passed(path, content) if isinstance(content, str) else File(path, io.BytesIO(content).read)
        for path, content in sent
    )
    whole = io.BytesIO(b"".join(body))
    received = upload.decode(content_type, iter(lambda: whole.read(size), b""))
    assert [(offer.path, content_of(offer)) for offer in received] == sent


def test_no_cut_upload_passes_for_a_whole_one() -> None:
    content_type, body = upload.encode([File("a", io.BytesIO(b"content").read)])
    whole = b"".join(body).rstrip()
    for length in range(len(whole)):
        with pytest.raises(BadInput, match="ended before"):
            list(upload.decode(content_type, iter([whole[:length]])))


def test_a_browser_upload_is_imported(server: Server, log: bytes) -> None:
    files = [("files", ('caf\u00e9 "1".log', log + b"junk\n")), ("files", ("notes", b"hello"))]
    report = server.api.post("imports", params={"host": "web"}, files=files).json()
    assert (report["events"], report["files"][0]["path"]) == (493, 'caf\u00e9 "1".log')
    assert report["skipped"] == [{"path": "notes", "reason": "holds no audit record"}]
    page = server.api.get(f"imports/{report['id']}/unparsed").json()
    assert (page["total"], page["lines"][0]["text"]) == (1, "junk")
    original = server.api.get(f"files/{report['files'][0]['id']}/original")
    assert original.content == log + b"junk\n"
    assert original.headers["content-disposition"].startswith("attachment;")


def test_bad_requests_store_nothing(server: Server, log: bytes) -> None:
    multipart = {"Content-Type": "multipart/form-data; boundary=b"}
    part = b'--b\r\nContent-Disposition: form-data; name="files"; filename="a"\r\n\r\n'
    answers = [
        server.api.post("imports", content=log),
        server.api.post("imports", content=log, headers=multipart),
        server.api.post("imports", content=part + log, headers=multipart),
        server.api.post("imports", files={"files": log}, data={"timezone": "UTC"}),
    ]
    assert [answer.status_code for answer in answers] == [400] * 4
    assert server.api.get("imports").json() == {"imports": []}
