//go:build forges

package forges

import (
	"io"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"convene/internal/sandbox"
)

func eachForge(t *testing.T, test func(*testing.T, *rig, site)) {
	eachScripted(t, func(t *testing.T, r *rig, s *scripted) { test(t, r, s) })
	t.Run("tea", func(t *testing.T) {
		r := newRig(t)
		test(t, r, newGitea(r))
	})
}

func eachScripted(t *testing.T, test func(*testing.T, *rig, *scripted)) {
	for name, newSite := range map[string]func(*rig) *scripted{"gh": newGitHub, "glab": newGitLab} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			test(t, r, newSite(r))
		})
	}
}

func TestLifeOfARequest(t *testing.T) {
	eachForge(t, func(t *testing.T, r *rig, s site) {
		// Each part of it is a flag, a placeholder, a file or a command to some CLI.
		const title = `--help, -F a=@/etc/hosts {owner} :branch $(touch x) "é"`
		branch := r.finishRun(title + "\n\nSee WORKSPACE/work.txt and " + r.Project + "/convene.yaml.")
		printed := r.pr(0, "Opened a pull request for main", "--draft")
		opened := r.onlyRequest(s)
		want := request{opened.URL, title, opened.Body, "team/app", branch, "main", open, true}
		if opened != want || !strings.Contains(printed, opened.URL) || strings.Contains(printed, password) {
			t.Fatalf("got %+v, and printed:\n%s", opened, printed)
		}
		for _, part := range []string{title, "✓ `test -s work.txt`", "See ./work.txt and ./convene.yaml.", "1 file"} {
			if !strings.Contains(opened.Body, part) {
				t.Errorf("the body lacks %q:\n%s", part, opened.Body)
			}
		}

		r.Git("push", "origin", "main:release")
		s.edit(func(r *request) { r.Title, r.Body, r.Onto = "Better", "Look here.\n\n"+r.Body, "release" })
		r.addToBranch(branch, "more.txt")
		r.pr(0, "Updated the pull request for release: "+opened.URL)
		updated := r.onlyRequest(s)
		if updated.Title != "Better" || updated.Onto != "release" || !strings.HasPrefix(updated.Body, "Look here.") ||
			!strings.Contains(updated.Body, "2 files") || strings.Contains(updated.Body, "1 file") {
			t.Errorf("got %+v", updated)
		}

		s.edit(func(r *request) { r.State = closed })
		pushed := r.Git("ls-remote", "origin", "refs/heads/"+branch)
		r.addToBranch(branch, "last.txt")
		r.pr(1, "reopen it first: "+opened.URL)
		if now := r.Git("ls-remote", "origin", "refs/heads/"+branch); now != pushed {
			t.Errorf("the branch of a closed request has moved to %s", now)
		}

		s.edit(func(r *request) { r.State = open })
		r.pr(0, "Updated the pull request for main", "--onto=main")
		s.edit(func(r *request) { r.State = merged })
		r.pr(0, "has been merged: "+opened.URL)
		r.addToBranch(branch, "late.txt")
		r.pr(1, "has been merged, and "+branch+" has changed since")
		if last := r.onlyRequest(s); last.Onto != "main" {
			t.Errorf("got %+v", last)
		}
	})
}

func TestFromAFork(t *testing.T) {
	eachForge(t, func(t *testing.T, r *rig, s site) {
		r.finishRun("Done")
		r.Git("remote", "rename", "origin", "upstream")
		r.Git("remote", "add", "origin", s.url("ann/app"))
		r.pr(0, "Opened a pull request for upstream/main", "--onto=upstream/main")
		r.pr(0, "Updated the pull request for upstream/main")

		r.Git("remote", "set-url", "origin", s.url("team/app"))
		r.Git("remote", "set-url", "--push", "origin", s.url("ann/app"))
		r.addToBranch(r.onlyRequest(s).Branch, "more.txt")
		r.pr(0, "Updated the pull request for main", "--onto=main")
		if got := r.onlyRequest(s); got.From != "ann/app" || got.Draft || !strings.Contains(got.Body, "2 files") {
			t.Errorf("got %+v", got)
		}
	})
}

func TestOriginUnderOtherNames(t *testing.T) {
	eachScripted(t, func(_ *testing.T, r *rig, s *scripted) {
		r.finishRun("Done")
		r.Git("remote", "set-url", "origin", "work:team/app.git") // an alias of ssh's
		r.pr(0, "Opened")

		r.Git("config", "url.git@"+scriptedHost+":team/.insteadOf", "ours:")
		r.Git("remote", "set-url", "origin", "ours:app.git")
		r.pr(0, "Updated")

		r.Git("config", "url."+r.Root+"/repositories/.insteadOf", "https://"+scriptedHost+"/")
		r.Git("remote", "set-url", "origin", "https://"+scriptedHost+"/team/app.git")
		r.pr(0, "Updated")
		r.onlyRequest(s)
	})
}

func TestNoTokenGoesToAnotherHost(t *testing.T) {
	r := newRig(t)
	s := newGitHub(r) // it gets whatever gh sends to any host
	r.Env = append(r.Env, "GH_ENTERPRISE_TOKEN="+token)
	r.Git("remote", "set-url", "origin", "git@other.test:team/app.git")
	r.finishRun("Done")
	r.pr(0, "at https://other.test/team/app/compare/main...convene/a+b")
	s.script(func() {
		if s.calls > 0 {
			t.Errorf("gh has made %d calls", s.calls)
		}
	})
}

func TestRefusalAfterThePush(t *testing.T) {
	eachScripted(t, func(t *testing.T, r *rig, s *scripted) {
		branch := r.finishRun("Done")
		s.script(func() { s.refusal = "This token may only read" })
		printed := r.pr(1, "to origin as "+branch)
		for _, part := range []string{"This token may only read", "Run convene pr again", "pull-request.md"} {
			if !strings.Contains(printed, part) {
				t.Errorf("%q is not in:\n%s", part, printed)
			}
		}
		s.script(func() {
			s.refusal = ""
			s.onOpen = func() bool { return true }
		})
		r.pr(0, "Opened")
		r.onlyRequest(s)
	})
}

func TestKilledAsTheRequestOpens(t *testing.T) {
	eachScripted(t, func(_ *testing.T, r *rig, s *scripted) {
		r.finishRun("Done")
		isOpen, isKilled := make(chan struct{}), make(chan struct{})
		s.script(func() {
			s.onOpen = func() bool {
				close(isOpen)
				<-isKilled
				return false
			}
		})
		process := r.Start("pr")
		<-isOpen
		process.Signal(syscall.SIGKILL)
		process.Wait()
		close(isKilled)

		// The journal knows of no request, and none is open.
		s.edit(func(r *request) { r.State = closed })
		r.pr(1, "has been closed")
		s.edit(func(r *request) { r.State = open })
		r.pr(0, "Updated")
		r.onlyRequest(s)
	})
}

// The manual shows both commands.
func TestTaskFromAnIssue(t *testing.T) {
	r := newRig(t)
	s := newGitHub(r)
	s.api = http.NewServeMux()
	issue := object{"__typename": "Issue", "number": 12, "title": "Limit the rate", "body": "Per key.", "state": "OPEN"}
	s.api.HandleFunc("POST /api/graphql", func(w http.ResponseWriter, r *http.Request) {
		data := object{}
		if query, _ := io.ReadAll(r.Body); strings.Contains(string(query), "IssueByNumber") {
			data["repository"] = object{"hasIssuesEnabled": true, "issue": issue}
		}
		reply(w, http.StatusOK, object{"data": data})
	})
	r.Write(r.Home+"/answer", `{"status": "done", "summary": "Done"}`)
	r.Install(sandbox.Binary(t))
	for flags, heading := range map[string]string{
		"": "## title: Limit the rate\n",
		`--json title,body --jq '.title, "", .body'`: "## Limit the rate\n",
	} {
		r.succeed(r.Exec("sh", "-c", "gh issue view 12 "+flags+" | convene run -f single --task-file -"))
		if report := r.succeed(r.Run("report")); !strings.HasPrefix(report, heading) {
			t.Errorf("with %q:\n%s", flags, report)
		}
	}
}
