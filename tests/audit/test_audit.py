import json

import pytest
import yaml

from tests.sources.sources import write
from tests.support.reports import found


def record(id, name, *events, **more):
    ranges = [{"type": "ECOSYSTEM", "events": [dict([event.split()]) for event in events]}]
    entry = {"package": {"name": name, "ecosystem": more.pop("ecosystem", "PyPI")}}
    entry |= {"ranges": ranges, "versions": more.pop("versions", [])}
    return {"id": id, "details": "It is\nbad.", "affected": [entry], **more}


@pytest.fixture
def audit(index, lock, envpin):
    index.wheel("my-lib", "1.10"), index.wheel("safe", "1")
    lock("my-lib\nsafe")

    def run(*flags, records=(), status):
        write({f"osv/{each['id']}.yaml": yaml.dump(each) for each in records})
        flags += ("--advisories", "osv") if records else ()
        return json.loads(envpin("audit", "lock", "--json", *flags, status=status).stdout)

    return run


@pytest.mark.parametrize(
    ("events", "more", "fixed"),
    [
        (["introduced 0", "fixed 1.11"], {}, "1.11"),
        (["introduced 0", "fixed 1.10"], {}, None),
        (["introduced 0", "fixed 1.9"], {}, None),
        (["introduced 2", "fixed 2.1", "introduced 1.10", "fixed 1.10.1"], {}, "1.10.1"),
        (["introduced 0", "fixed 1.10", "introduced 1.10", "fixed 3"], {}, "3"),
        (["introduced 1.11"], {}, None),
        (["introduced 1"], {}, ""),
        (["introduced 0", "last_affected 1.10"], {}, ""),
        (["introduced 0", "last_affected 1.9"], {}, None),
        ([], {"versions": ["1.10.0", "junk"]}, ""),
        (["introduced 0"], {"withdrawn": "2020-01-01T00:00:00Z"}, None),
        (["introduced 0"], {"ecosystem": "npm"}, None),
    ],
)
def test_osv_ranges(audit, events, more, fixed):
    records = [record("X-1", "My_Lib", *events, **more), record("X-2", "other", "introduced 0")]
    report = audit(records=records, status=int(fixed is not None))
    listed = [(each["package"], each["fixed"]) for each in report["vulnerabilities"]]
    assert listed == ([] if fixed is None else [("my-lib", fixed)])


def test_aliases_count_once_and_any_of_them_accepts(audit, envpin):
    records = [
        record("GHSA-1", "my-lib", "introduced 0", "fixed 2", aliases=["CVE-1"]),
        record("PYSEC-1", "my-lib", "introduced 0", "fixed 2", aliases=["CVE-1"]),
        record("PYSEC-2", "my-lib", "introduced 0", "fixed 3"),
    ]
    (finding,) = found(audit(records=records, status=1), "vulnerable")
    assert finding["message"] == "my-lib 1.10 has 2 known vulnerabilities; 3 fixes them"
    assert finding["packages"] == ["my-lib"] and "envpin upgrade" in finding["hint"]
    said = envpin("audit", "lock", "--advisories", "osv", status=1).stdout
    assert "  CVE-1 (fixed in 2): It is bad.\n" in said
    write({"accepted.txt": "PYSEC-2  # we never call it\nCVE-9\n"})
    report = audit("--accept=cve-1", "--accept-from=accepted.txt", records=records, status=0)
    assert "not in this lock: CVE-9" in found(report, "accepted")[1]["message"]


def serve(index, answers):
    def api(handler):
        if is_known := handler.path in answers:
            handler.reply(200, json.dumps(answers[handler.path]).encode())
        return is_known

    index.fault = api


def test_the_indexs_json_api_is_asked_and_gaps_are_named(audit, index):
    listed = [{"id": "X-1", "fixed_in": ["1.2", "2.0", "1.11"]}, {"id": "X-2", "withdrawn": "2020"}]
    serve(index, {"/pypi/my-lib/1.10/json": {"vulnerabilities": listed}})
    report = audit(status=1)
    assert [(each["id"], each["fixed"]) for each in report["vulnerabilities"]] == [("X-1", "1.11")]
    assert found(report, "not-audited")[0]["packages"] == ["safe"]


def test_no_data_is_never_a_clean_bill(audit, index):
    audit(status=3)
    serve(index, {"/pypi/my-lib/1.10/json": {"info": {}}, "/pypi/safe/1/json": {"info": {}}})
    audit(status=3)
    audit("--offline", status=3)
    write({"osv/README.json": "{}"})
    audit("--advisories", "osv", status=3)
    write({"osv/cut.json": json.dumps(record("X", "safe"))[:-5]})
    audit("--advisories", "osv", status=2)


def test_partial_data_is_never_a_clean_bill(audit, index):
    serve(index, {"/pypi/safe/1/json": {"vulnerabilities": []}})
    (gap,) = found(audit(status=3), "not-audited")
    assert gap["packages"] == ["my-lib"] and "--accept my-lib" in gap["hint"]
    audit("--accept", "my_lib", status=0)


RECORD = "id: X\n{}affected:\n- package:\n    name: {}\n    ecosystem: PyPI\n  {}\n"


@pytest.mark.parametrize(
    ("content", "status"),
    [
        (RECORD.format("withdrawn: null\naliases: ~\n", "safe", "versions: [1]"), 1),
        (RECORD.format("withdrawn:\n", ">-\n      safe", "versions: [1]\n  ranges: null"), 1),
        (RECORD.format("", "safe", "versions: [1]").encode("utf-16"), 1),
        (RECORD.format("", "safe", "ranges: [{type: GIT, events: [{introduced: abc}]}]"), 3),
        (RECORD.format("", "safe", "ranges: [{type: ECOSYSTEM, events: [{introduced: x}]}]"), 3),
        ("id: X\naffected:\n- package:\n    name: safe\n", 3),
        ('{"id": "X", "affected": [{"pack', 2),
    ],
)
def test_no_record_is_passed_over(audit, content, status):
    write({"osv/X.yaml": content})
    audit(records=[record("Y", "other", "introduced 0")], status=status)
