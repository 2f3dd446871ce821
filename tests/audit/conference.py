"""A made-up conference of random words, and a server that polishes and delegates in a dialect of its own."""

import re
import zlib

from tests import samples

HOSTILE = "</script><script>window.hacked = 1</script><!--<script> <img src=x onerror='window.hacked = 1'> &amp; 𝜃"
ODD_ID = "=a/b #1?&%<i>"


def delegated(seed):
    opening, ending = samples.prose(seed, 20), samples.prose(-1 - seed, 12).title()
    return f"{opening} Overall a commendable and comprehensive framework. {ending}"


def answer(request):
    prompt = request["messages"][-1]["content"]
    if review := re.search(r"<review>\n(.*)\n</review>", prompt, re.DOTALL):
        return review[1].replace("lacks", "omits")
    return delegated(zlib.crc32(prompt.encode()))


def reference(papers=40):
    return [
        {"paper": samples.prose(f"old {n}"), "review": samples.prose(f"human {n}", 36), "review_id": f"old{n}"}
        for n in range(papers)
    ]


def archive():
    """The first review of each paper is delegated, as are all of reviewer r0's."""
    rows = [
        {
            "review_id": f"p{paper:02}-{number}",
            "paper_id": f"p{paper:02}",
            "paper": samples.prose(f"new {paper}"),
            "title": f"On p{paper:02}",
            "review": samples.prose(f"human {paper} {number}", 36) if number else delegated(paper),
            "reviewer_id": "r0" if not number and paper < 8 else f"r{paper}x{number}",
            "track": ["main", "short"][paper % 2],
        }
        for paper in range(30)
        for number in range(2)
    ]
    rows[0] |= {"review_id": ODD_ID, "review": f"{HOSTILE}\r\n{delegated(0)}", "url": "javascript:window.hacked=1"}
    rows[2]["review_id"] = "007"
    return [*rows, rows[5] | {"review_id": "brief", "review": "Fine."}, rows[5] | {"review_id": "blank", "review": ""}]
