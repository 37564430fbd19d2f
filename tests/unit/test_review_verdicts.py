import pytest

from dispatcher.checks.review import verdict_of


@pytest.mark.parametrize(
    ("report", "verdict"),
    [
        ("Verdict: ready", "ready"),
        ("Ready.\n\nI found nothing.", "ready"),
        ("# Review of T-1\n\n**Ready to merge.**", "ready"),
        ("## Verdict\n\nReady — no changes needed.", "ready"),
        ("\ufeff**Verdict:** ✅ READY\r\n", "ready"),
        ("Verdict: changes\n\n1. The test is not ready.", "changes"),
        ("Needs changes: the retry has no test.", "changes"),
        ("I read it all.\n\nVerdict: not ready", "changes"),
        ("# Verdict: changes requested", "changes"),
        ("", None),
        ("The retry has no test.", None),
        ("Ready-made helpers are not used.", None),
        ("Verdict: ready once the test is fixed", None),
        ("Verdict: ready, but needs changes", None),
        ("Verdict: ready or needs changes", None),
        ("Verdict: ready\n\nVerdict: needs changes", None),
        ("It says:\n> Verdict: ready\n```\nVerdict: ready\n```", None),
    ],
)
def test_a_report_has_the_one_verdict_that_it_plainly_gives(report, verdict):
    assert verdict_of(report) == verdict
