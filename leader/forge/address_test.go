package forge

import "testing"

func TestParseAddress(t *testing.T) {
	for gitURL, want := range map[string]address{
		"https://forge.test/team/app.git":            {"https", "forge.test", "team/app"},
		"https://ann:s3cret@forge.test:443/team/app": {"https", "forge.test", "team/app"},
		"http://forge.test:3000/git/team/app.git/":   {"http", "forge.test:3000", "git/team/app"},
		"git@forge.test:team/sub/app.git":            {"ssh", "forge.test", "team/sub/app"},
		"alias:/team/app":                            {"ssh", "alias", "team/app"},
		"git@[::1]:team/app":                         {"ssh", "::1", "team/app"},
		"ssh://git@forge.test:2222/team/app.git":     {"ssh", "forge.test", "team/app"},
		"/srv/git/app.git":                           {},
		"../a:b/app.git":                             {},
		"file:///srv/git/app.git":                    {},
		"ssh://-V/app":                               {},
	} {
		if got, ok := parseAddress(gitURL); got != want || ok != (want != address{}) {
			t.Errorf("%s: got %+v, want %+v", gitURL, got, want)
		}
	}
}

func TestOfferedPageIsTheOneForTheBranch(t *testing.T) {
	const page = "https://forge.test/team/app/-/merge_requests/new?merge_request%5Bsource_branch%5D=convene%2Fa"
	reply := "remote: See https://forge.test/team/app/security\n" +
		"remote:   " + page + "   \nTo https://forge.test/convene/a\n"
	if got := OfferedPage(reply, "convene/a"); got != page {
		t.Errorf("got %q", got)
	}
	if got := OfferedPage(reply, "convene/b"); got != "" {
		t.Errorf("got %q for another branch", got)
	}
}

func TestComparePageHoldsNoCredentials(t *testing.T) {
	got := ComparePage("https://ann:s3cret@forge.test/team/app.git", "fix#1", "main")
	if want := "https://forge.test/team/app/compare/main...fix%231"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
