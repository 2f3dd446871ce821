import pytest

from selfcond.papers.document import Document
from selfcond.papers.fast import FastDocument


@pytest.fixture(params=[Document, FastDocument])
def read(request):
    return lambda pdf, page=0: request.param(pdf if isinstance(pdf, bytes) else pdf.tobytes()).read(page, layout=False)
