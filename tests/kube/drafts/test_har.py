import pytest

from tests.drafting import Drafted, app, entry, har, ingress

FORM = "application/x-www-form-urlencoded"


def paths(journey):
    return [step["path"] for step in journey["steps"]]


def test_only_the_apps_own_requests_are_kept_in_order(tmp_path):
    recording = har(
        entry("GET https://ads.test/track"),
        entry("GET /", kind="text/html"),
        entry("GET /app.js"),
        entry("GET /logo", kind="image/png"),
        entry("OPTIONS /items"),
        entry("GET /missing", status=404),
        entry("GET /cancelled", status=0),
        *[entry("GET /items?q={a}", headers={"Cookie": "theme=dark", "If-None-Match": "x"}, status=304)] * 2,
    )
    drafted = Drafted(tmp_path, recording)
    steps = [{"path": "/"}, {"path": "/items?q={{a}}"}]
    assert drafted.active == {
        "visit": {"service": "web", "headers": {"Host": "shop.example"}, "steps": steps}
    }
    assert "ads.test" in drafted.text


@pytest.mark.parametrize(("calls", "host"), [(1, "shop.example"), (2, "api.shop.example")])
def test_the_apps_host_is_that_of_the_page_or_of_its_data(tmp_path, calls, host):
    pages = [entry("GET https://old.test/", status=301, kind="text/html"), entry("GET /", kind="text/html")]
    recording = har(*pages, *[entry("GET https://api.shop.example/items")] * calls)
    assert Drafted(tmp_path, recording).all["visit"]["headers"] == {"Host": host}


def test_values_are_carried_and_the_write_is_read_back(tmp_path):
    login = {"Authorization": "Bearer abcdefgh"}
    recording = har(
        entry("POST /login", {"user": "ann", "password": "pw"}, {"token": "abcdefgh"}),
        entry("POST /orders", {"count": 1}, {"id": 1, "count": 1}, headers=login),
        entry("GET /orders/1?page=1", answer={"id": 1}, headers=login),
        entry("GET /users/1"),
    )
    journey = Drafted(tmp_path, recording).all["visit"]
    first, second, *_ = journey["steps"]
    assert first["json"] == {"user": "ann", "password": "${SEATRIAL_PASSWORD}"} and first["writes"] is False
    assert second["headers"] == {"authorization": "Bearer {token}"} and second["save"] == {"order_id": "/id"}
    assert paths(journey)[2:] == ["/orders/{order_id}?page=1", "/users/1"]
    assert journey["verify"]["applied"] == {"/id": "{order_id}"}


def test_only_what_the_journey_made_is_deleted(tmp_path):
    recording = har(
        entry("GET /orders", answer=[{"id": 5}]),
        entry("POST /orders", {}, {"id": 6, "customer": {"id": 9}}),
        entry("POST /orders/5/pay", {}, {"id": 5}),
        entry("POST /orders/search", {}, {"id": 8}),
        *(
            entry(f"DELETE {path}")
            for path in ("/orders/5", "/orders/8", "/customers/9", "/cart", "/orders/6")
        ),
    )
    steps = Drafted(tmp_path, recording).all["visit"]["steps"]
    assert [step["path"] for step in steps if step.get("method") == "DELETE"] == [
        f"/orders/{{{next(iter(steps[1]['save']))}}}"
    ]


@pytest.mark.parametrize(
    "recorded",
    [
        entry("GET /a?api_key=s3same"),
        entry("GET https://ann:s3same@shop.example/a"),
        entry("GET /a;jsessionid=s3same"),
        entry("GET /reset/s3same"),
        entry("GET /session/resume/s3same"),
        entry("GET /a/s3same9fK2mQ8xL1pZ7vB4nR6"),
        entry("GET /a?next=%2Fb%3Ftoken%3Ds3same"),
        entry("GET /a", headers={"X-Api-Key": "s3same"}),
        entry("GET /a", headers={"Authorization": "Basic s3same"}),
        entry("GET /a?x=s3same", headers={"Cookie": "sid=s3same"}),
        entry("POST /a", (FORM, "user=ann&pass=s3same")),
        entry("POST /a", {"credentials": {"a": ["s3same"]}}),
        entry("POST /a", {"password": "s3same", "again": "s3same", "s3same": 1}),
        entry("POST /a", [{"name": "password", "value": "s3same"}]),
        entry("POST /a", {"query": 'mutation { login(password: "open s3same") }'}),
        entry("POST /a", ("text/xml", "<Password>s3same</Password>")),
        entry("POST /a", ("text/xml", '<Password type="text">s3same</Password>')),
    ],
)
def test_a_secret_is_never_written(tmp_path, recorded):
    drafted = Drafted(tmp_path, har(recorded))
    assert drafted.all and "s3same" not in drafted.text.lower()


@pytest.mark.parametrize(
    ("recorded", "reason"),
    [
        (entry("GET /orders/17"), "an id from the recording"),
        (entry("GET /me", headers={"Cookie": "session=abc"}), "may need a login"),
        (entry("GET /slow") | {"timings": {"wait": 1500}}, "longer than"),
    ],
)
def test_a_read_that_may_fail_is_off(tmp_path, recorded, reason):
    drafted = Drafted(tmp_path, har(recorded))
    assert not drafted.active and reason in drafted.reasons["visit"]


def test_routes_choose_the_service_and_rewrite_the_path(tmp_path):
    route = ingress({"/()(.*)": "web", "/api(/|$)(.*)": "api"}, rewrite_target="/$2")
    recording, objects = har(entry("GET /apiary"), entry("GET /api/items?a=b")), [*app("web", "api"), route]
    drafted = Drafted(tmp_path, recording, objects).all
    assert (paths(drafted["visit-web"]), paths(drafted["visit-api"])) == (["/apiary"], ["/items?a=b"])
    assert Drafted(tmp_path, recording, objects, "api").all == {"visit": drafted["visit-api"]}


@pytest.mark.parametrize(("size", "steps"), [(1, 20), (3000, 4)])
def test_a_long_recording_is_cut(tmp_path, size, steps):
    drafted = Drafted(tmp_path, har(*[entry("POST /a", {"text": "x" * size})] * 30))
    assert len(drafted.all["visit"]["steps"]) == steps and f"Left out {30 - steps} (over" in drafted.text
