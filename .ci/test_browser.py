"""Uses the HTML reports in Chromium and Firefox, opened from file://."""

import csv
import json
import re
import subprocess
from pathlib import Path

import pytest
from browsers import DESKTOP, PHONE, TABLET, Tab, chromium, firefox, soon
from loopback import RETRIAL
from selenium.webdriver import Keys
from selenium.webdriver.support.select import Select

PAGE_CHECKS = (Path(__file__).parent / "page_checks.js").read_text()
TITLE = "Quote `name before <b>use</b>, as in a->b"
THRESHOLD = "verification.min_confidence"
COMMANDS = {
    "calibrate": "calibrate demo",
    "sweep": f"sweep demo --grid {THRESHOLD}=0.70..0.95:0.05",
    "long sweep": f"sweep demo --grid {THRESHOLD}=0.48..0.99 --grid verification.max_findings=1..10",
    "diff": "diff demo --to verification.max_findings=1",
    "gate": f"gate demo --baseline baseline.jsonl --set {THRESHOLD}=0.9",
    "replay": f"replay demo --set {THRESHOLD}=0.9",
    "sample": "calibrate demo/reviews.json --labels sample.csv",
    "judged": "calibrate judged.csv",
    "codex": "calibrate codex.json",
    "long table": "calibrate long.csv",
    "loops": "calibrate loops.json",
    "title": f"diff title.csv --to {THRESHOLD}=0.95",
}


def write_csv(path, rows):
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)


def label_the_sample(folder):
    """Fills in the sheet with the simulator's answers, whose file starts with a title."""
    answers = csv.DictReader((folder / "demo/labels.csv").read_text().splitlines()[1:])
    labels = {(row["case"], row["finding"]): row["label"] for row in answers}
    with (folder / "sample.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    for row in rows:
        row.update(label=labels.get((row["case"], row["finding"]), "false"), labelled_by="person")
    write_csv(folder / "sample.csv", rows)


def findings(count, labellers):
    return [
        {
            "case": f"pr-{number // 3}",
            "finding": f"f{number}",
            "confidence": (60 + number % 40) / 100,
            "label": str(number % 7 > 1).lower(),
            "labelled_by": labellers[number % len(labellers)],
        }
        for number in range(count)
    ]


def codex_review():
    place = {"absolute_file_path": "/repo/cart.py", "line_range": {"start": 1, "end": 1}}
    finding = {"body": "So.", "priority": 1, "code_location": place}
    found = [{**finding, "title": f"Bug {it}", "confidence_score": it / 100} for it in range(60, 100, 2)]
    return {"findings": found, "overall_correctness": "patch is incorrect"}


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    """The folder of each command's report."""
    folder = tmp_path_factory.mktemp("reports")

    def run(command, code=0):
        ran = subprocess.run([RETRIAL, *command.split()], cwd=folder, capture_output=True, text=True)
        assert ran.returncode == code, ran.stderr

    run("corpus synth --output demo")
    run("gate demo --baseline baseline.jsonl --update")
    run("label demo/reviews.json --limit 160 --output sample.csv")
    label_the_sample(folder)
    write_csv(folder / "judged.csv", findings(200, ["person", "person", "model"]))
    write_csv(folder / "long.csv", findings(1000, ["person"]))
    write_csv(folder / "title.csv", [{"case": "pr-1", "finding": "a", "title": TITLE, "confidence": 0.9}])
    (folder / "codex.json").write_text(json.dumps(codex_review()))
    rounds = [{"priorities": [0, 1, 0, 0]}, {"priorities": [0, 0, 0, 0]}]
    loops = [{"pr": name, "rounds": rounds} for name in ["0-1", "01", *range(1, 60)]]
    (folder / "loops.json").write_text(json.dumps({"pull_requests": loops}))
    for number, (name, command) in enumerate(COMMANDS.items()):
        run(f"{command} --out {number}", code=int(name == "gate"))
    return {name: folder / str(number) for number, name in enumerate(COMMANDS)}


@pytest.fixture(scope="module", params=[chromium, firefox])
def launch(request):
    return request.param


def tab_without_trouble(launch, **options):
    own = Tab(launch, **options)
    yield own
    own.driver.quit()
    assert own.trouble == []


@pytest.fixture(scope="module")
def tab(launch):
    yield from tab_without_trouble(launch)


@pytest.fixture
def dark_tab(launch):
    yield from tab_without_trouble(launch, is_dark=True)


@pytest.fixture
def tab_without_script(launch):
    yield from tab_without_trouble(launch, has_script=False)


def result(folder):
    return json.loads((folder / "report.json").read_text())


def slide(tab, steps):
    tab.find("[type=range]").send_keys((Keys.RIGHT if steps > 0 else Keys.LEFT) * abs(steps))


def listed(tab, name):
    """The caption of one of the slider's lists, and the label of each of its rows."""
    within = f"[data-list={name}]"
    return "".join(tab.shown(f"{within} .caption")), tab.shown(f"{within} td:first-child")


def cases(tab):
    return tab.shown("summary span:first-child")


def marked_rows(tab):
    """Each marked row of the first table, by column."""
    columns = tab.shown("#part-0 th")
    cells = tab.shown("#part-0 .marked td")
    rows = [cells[start : start + len(columns)] for start in range(0, len(cells), len(columns))]
    return {row[0]: dict(zip(columns, row, strict=True)) for row in rows}


@pytest.mark.parametrize("width", [DESKTOP, PHONE])
def test_the_slider_lists_what_is_lost_and_gained_and_the_chart_follows(tab, reports, width):
    tab.open(reports["calibrate"], width)
    curve = {point["threshold"]: point for point in result(reports["calibrate"])["confidence"]["curve"]}
    assert listed(tab, "Lost") == listed(tab, "Gained") == ("", [])

    slide(tab, 8)
    caption, labels = listed(tab, "Lost")
    assert len(labels) == curve[0.8]["published"] - curve[0.88]["published"]
    assert labels.count("true") == curve[0.8]["tp"] - curve[0.88]["tp"]
    assert caption.startswith(f"Lost: {len(labels)} findings that the current 0.80 publishes")
    assert tab.shown(".slider svg [data-stop]") == ["slider 0.88"]
    assert "current 0.80" in tab.shown(".slider svg text")
    tab.run("document.querySelector('.slider').scrollIntoView()")
    for part in ["svg", "input", "[data-list=Lost] .caption:not([hidden])"]:
        assert tab.is_in_sight(tab.find(f".slider {part}")), part

    slide(tab, -13)
    gained, displaced = (len(listed(tab, name)[1]) for name in ("Gained", "Lost"))
    assert gained - displaced == curve[0.75]["published"] - curve[0.8]["published"]
    assert displaced > 0 and "take another's place" in tab.shown(".stop")[0]


@pytest.mark.parametrize("name", ["calibrate", "sample", "judged", "codex"])
def test_the_slider_counts_the_rows_that_it_shows(tab, reports, name):
    tab.open(reports[name])
    for steps in (0, 7, -15):
        slide(tab, steps)
        caption, labels = listed(tab, "Published")
        assert f"publishes {len(labels)} findings" in tab.shown(".stop")[0]
        counts = {label: int(count) for count, label in re.findall(r"(\d+) (true|false|unlabelled)", caption)}
        assert counts == {label: labels.count(label) for label in labels}


def test_the_slider_says_when_it_has_no_room_for_every_row(tab, reports):
    tab.open(reports["long table"], query="?threshold=0.90")
    caption, labels = listed(tab, "Lost")
    assert caption.startswith("Lost: 250 findings")
    assert caption.endswith(f"This page has room for {len(labels)} of them.")


def test_loops_given_up_or_closed_too_soon_are_named(tab, reports):
    tab.open(reports["calibrate"])
    report = result(reports["calibrate"])["convergence"]
    tab.link("Loops given up too soon").click()
    assert sorted(cases(tab)) == sorted(loop["id"] for loop in report["gave_up_too_soon"]["loops"])
    assert tab.is_in_sight(tab.find("[name=group]"))
    Select(tab.find("[name=group]")).select_by_value("loops-closed-too-soon")
    assert sorted(cases(tab)) == sorted(report["closed_too_soon"])
    assert len(cases(tab)) == report["false_convergence"]["count"] > 0


def test_every_linked_count_shows_that_many_cases(tab, reports):
    tab.open(reports["calibrate"])
    counts = tab.run(
        """return [...document.querySelectorAll("td a")].map((link) => {
            link.click();
            return [link.textContent, document.querySelectorAll("details:not([hidden])").length];
        })"""
    )
    assert len(counts) > 50
    for text, shown in counts:
        assert int(text.split(" of ")[0].split("-")[-1]) == shown


def test_a_sweep_marks_the_current_and_the_best_policy(tab, reports):
    tab.open(reports["sweep"])
    assert tab.shown("#part-0 th")[:4] == ["", "min_confidence", "precision", "recall"]
    marked = {mark: row["min_confidence"] for mark, row in marked_rows(tab).items()}
    assert marked == {"current": "0.80", "best": "0.90"}


def test_a_long_sweep_says_what_it_left_out(tab, reports):
    tab.open(reports["long sweep"])
    thresholds = tab.shown("#part-0 td:nth-child(2)")
    assert f"leaves out {520 - len(thresholds)} of 520 policies" in tab.find("#part-0").text
    assert max(thresholds) >= "0.98"
    assert tab.run("return arguments[0].scrollHeight <= arguments[0].clientHeight", tab.find(".scroll"))
    marked = marked_rows(tab)
    assert (marked["current"]["min_confidence"], marked["current"]["max_findings"]) == ("0.80", "8")
    assert float(marked["best"]["precision"].rstrip("%")) >= 80


def test_a_diff_gives_the_decision_and_marks_gains_and_losses(tab, reports):
    tab.open(reports["diff"])
    assert tab.shown(".verdict")[0] == "no: it is worse"
    assert tab.shown(".marked td:nth-child(-n+2)") == [
        *["loss", "recall"],
        *["gain", "false or unlabelled per review"],
    ]
    changed = result(reports["diff"])["changed"]
    losing = [it["after"]["id"] for it in changed if any(found["real"] for found in it["lost"])]
    tab.link("Drops a true finding").click()
    assert sorted(cases(tab)) == sorted(losing) != []


def assert_every_report_reads_well(tab, reports, width):
    for name in ["calibrate", "sweep", "long sweep", "diff", "gate", "replay"]:
        tab.open(reports[name], width)
        assert {fault: found[:3] for fault, found in tab.run(PAGE_CHECKS).items() if found} == {}, name


@pytest.mark.parametrize("width", [DESKTOP, TABLET, PHONE])
def test_nothing_is_clipped_faint_unnamed_or_loaded(tab, reports, width):
    assert_every_report_reads_well(tab, reports, width)


def test_the_same_holds_on_a_dark_phone(dark_tab, reports):
    assert_every_report_reads_well(dark_tab, reports, PHONE)
    assert dark_tab.run("return matchMedia('(prefers-color-scheme: dark)').matches")


def test_rows_stack_on_a_phone_under_the_names_of_their_columns(tab, reports):
    tab.open(reports["sweep"], PHONE)
    first, last = (tab.find(f".marked td:{which}-child") for which in ("first", "last"))
    assert last.location["y"] > first.location["y"]
    assert last.get_attribute("data-label") == tab.find("th:last-child").get_attribute("textContent")


def test_a_search_puts_the_exact_id_first(tab, reports):
    tab.open(reports["loops"])
    everything = cases(tab)
    tab.find("[name=search]").send_keys("1")
    assert cases(tab)[:2] == ["1", "0-1"]
    assert sorted(cases(tab)) == sorted(name for name in everything if "1" in name)
    tab.find("[name=search]").send_keys(Keys.BACKSPACE)
    assert cases(tab) == everything


def test_the_address_holds_the_state(tab, reports):
    def state():
        controls = [tab.find(f"[name={name}]").get_attribute("value") for name in ("search", "outcome")]
        return [*controls, tab.shown(".stop strong"), cases(tab)]

    tab.open(reports["calibrate"])
    states = [state()]
    slide(tab, 8)
    states.append(state())
    Select(tab.find("[name=outcome]")).select_by_visible_text("escalated")
    states.append(state())
    assert set(tab.shown("summary strong")) == {"escalated"}
    tab.find("[name=search]").send_keys("loop-1")
    last = state()
    assert tab.driver.current_url.endswith("?threshold=0.88&outcome=escalated&search=loop-1")

    tab.open(reports["sweep"])
    tab.driver.back()
    soon(state, last)
    tab.driver.refresh()
    soon(state, last)
    for earlier in reversed(states):
        tab.driver.back()
        soon(state, earlier)


def test_a_button_copies_the_command_that_accepts_a_change(tab, reports):
    tab.open(reports["gate"])
    button = tab.find(".code button")
    button.click()
    soon(lambda: button.text, "Copied")
    tab.find("[name=search]").send_keys(Keys.CONTROL, "v")
    assert tab.find("[name=search]").get_attribute("value") == result(reports["gate"])["accept"]


def test_a_title_stays_as_it_was_written(tab, reports):
    tab.open(reports["title"])
    tab.find("summary").click()
    assert any(TITLE in item for item in tab.shown("details li"))
    assert any(TITLE in cell for cell in tab.shown("details td"))


def test_the_page_reads_without_javascript(tab_without_script, reports):
    tab = tab_without_script
    tab.open(reports["calibrate"])
    assert THRESHOLD in tab.shown(".answer")[0]
    assert tab.shown(".stop strong") == ["0.80"]
    assert tab.shown("input, select, button, .group, details > div") == []
    tab.find("summary").click()
    assert len(tab.shown("details > div")) == 1

    tab.link("Loops closed too soon").click()
    closed = result(reports["calibrate"])["convergence"]["closed_too_soon"]
    soon(lambda: tab.shown(".group"), [f"Loops closed too soon ({len(closed)}): {', '.join(closed)}."])
