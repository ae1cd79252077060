package report

import (
	"strings"
	"testing"
)

func unchanged(text string) string { return text }

func TestPullRequestBodyKeepsWhatPeopleWrote(t *testing.T) {
	first := failedRun(t, "first "+reportEnds+reportBegins, 1).run
	second := failedRun(t, "second", 1).run
	report := PullRequestBody("", second, unchanged)

	edited := "Closes #12\r\n\r\n" + PullRequestBody("", first, unchanged) + "Thanks."
	if got := PullRequestBody(edited, second, unchanged); got != "Closes #12\r\n\r\n"+report+"Thanks." {
		t.Errorf("around a report:\n%s", got)
	}
	halved := reportBegins + "By hand."
	added := PullRequestBody(halved, first, unchanged)
	if got := PullRequestBody(added, second, unchanged); got != halved+"\n\n"+report {
		t.Errorf("with no whole report:\n%s", got)
	}
}

func TestPullRequestBodyFitsWithWhatPeopleWrote(t *testing.T) {
	for _, text := range []string{"`", "/a\n"} {
		run := failedRun(t, strings.Repeat(text, maxSummaryBytes/len(text)), 70).run
		if size := len(PullRequestBody(strings.Repeat("x", 5000), run, unchanged)); size > maxReportBytes {
			t.Errorf("%d bytes from text full of %q", size, text)
		}
	}
}

func TestPullRequestBodyHidesPathsEverywhere(t *testing.T) {
	hide := strings.NewReplacer("/home/ann_b", "~").Replace
	if body := PullRequestBody("", failedRun(t, "see /home/ann_b/x", 1).run, hide); strings.Contains(body, "ann") {
		t.Error(body)
	}
}

func TestNoForgeActsOnTheText(t *testing.T) {
	for _, text := range []string{
		"\n/close", "\n/assign me", "Fixes #12", "closes: team/app#3", "resolved issue GH-4", "reopens !5",
		"Implements https://forge.test/team/app/-/issues/6", "Fix APP-7",
	} {
		r := failedRun(t, "Done. "+text, 1)
		if out := r.report(Markdown) + PullRequestTitle(text); strings.Contains(out, text) {
			t.Errorf("%q is in:\n%s", text, out)
		}
	}
}

func TestPullRequestTitle(t *testing.T) {
	for text, want := range map[string]string{
		"fix: handle /api/v2 for a@b.c (#12)": "fix: handle /api/v2 for a@b.c (#12)",
		"\n Ask\t@ann\x1b[2J\nmore":           "Ask @\u2060ann",
		strings.Repeat("é", 300):              strings.Repeat("é", 100) + "…",
	} {
		if got := PullRequestTitle(text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
