"""Where a Dockerfile puts a file of its context."""

import pytest

from seatrial.lab.building.dockerfile import Dockerfile
from seatrial.lab.building.placement import Placement


@pytest.mark.parametrize(
    ("steps", "name", "place"),
    [
        ("WORKDIR /app\nCOPY . .", "lib/a.py", "/app/lib/a.py"),
        ("WORKDIR /app\nCOPY *.py ./", "a.py", "/app/a.py"),
        ("WORKDIR /app\nCOPY *.py ./", "lib/a.py", None),
        ("WORKDIR /usr\nWORKDIR src\nCOPY --chown=1:1 lib lib", "lib/a.py", "/usr/src/lib/a.py"),
        ("COPY ./src/ /app", "src/a.py", "/app/a.py"),
        ("COPY a.py /main.py", "a.py", "/main.py"),
        ("WORKDIR /app\nADD a.py /app", "a.py", "/app/a.py"),
        ('COPY ["my app.py", "/app/"]', "my app.py", "/app/my app.py"),
        ("ENV HOME=/srv\nARG NAME=web\nWORKDIR $HOME/${NAME}\nCOPY . .", "a.py", "/srv/web/a.py"),
        ("ENV HOME /srv\nCOPY . $HOME", "a.py", "/srv/a.py"),
        ("COPY . $FROM_THE_BASE", "a.py", None),
        ("COPY . /src\nFROM scratch\nCOPY --from=0 /src/server /", "main.go", None),
        ("WORKDIR /app\nCOPY . .\nFROM first\nUSER 1", "a.py", "/app/a.py"),
        ("WORKDIR /src\nCOPY . .\nFROM node\nWORKDIR /app\nCOPY --from=first /src .", "a.js", "/app/a.js"),
        ("WORKDIR /src\nCOPY . .\nFROM node\nCOPY --from=first /src/dist /app", "a.js", None),
    ],
)
def test_a_file_is_followed_into_the_image(steps, name, place):
    assert Placement(Dockerfile(f"FROM python AS first\n{steps}", {})).place_of(name) == place
