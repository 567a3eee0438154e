"""The progress bar."""

from support import (
    CITIES,
    make_distances,
)

import mds


def test_progress_bar_is_shown_only_on_request(capsys):
    mds.classical(make_distances(300), progress=True)
    assert "100%" in capsys.readouterr().err
    mds.classical_batch([CITIES] * 7, progress=True)
    assert "100%" in capsys.readouterr().err
    mds.classical(make_distances(300))
    assert capsys.readouterr() == ("", "")
