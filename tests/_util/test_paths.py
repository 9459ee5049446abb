import ntpath
import os
from pathlib import Path

from illocute._util.paths import relative


def test_a_path_on_another_drive_stays_whole(monkeypatch):
    assert relative("a/clips/1.wav", "a/out") == "../clips/1.wav"
    monkeypatch.setattr(os.path, "relpath", ntpath.relpath)
    assert relative("D:/clips/1.wav", "C:/out") == Path("D:/clips/1.wav").absolute().as_posix()
