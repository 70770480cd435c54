import pytest

from foveal.cli import main


@pytest.fixture
def foveal(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def command(*arguments):
        return main([str(argument) for argument in arguments]), *capsys.readouterr()

    return command
