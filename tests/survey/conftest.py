import pytest

from hstsdk import read_survey


@pytest.fixture(scope="session")
def read_content(tmp_path_factory):
    """Return a function that writes text or bytes to a file and reads it as a survey."""
    directory = tmp_path_factory.mktemp("content")

    def read_content(content, name="survey.csv"):
        (directory / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_survey(directory / name)

    return read_content
