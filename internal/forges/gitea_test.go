//go:build forges

package forges

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"convene/contracts"
	"convene/internal/sandbox"
)

const password = "dummy-password"

// gitea is a real server on loopback, with the user ann and the organisation team.
type gitea struct {
	*rig
	host string
}

const giteaConfig = `I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
WORK_PATH = %[1]s/gitea
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = %[2]d
ROOT_URL = http://127.0.0.1:%[2]d/
DISABLE_SSH = true
LFS_START_SERVER = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2$10$50
[api]
MAX_RESPONSE_ITEMS = 2
[cron.update_checker]
ENABLED = false
`

// newGitea starts a server, and logs tea in to it.
func newGitea(r *rig) *gitea {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(r.t, err)
	g := &gitea{rig: r, host: listener.Addr().String()}
	program, config := pinned(r.t, "gitea"), r.Root+"/gitea.ini"
	r.Write(config, fmt.Sprintf(giteaConfig, r.Root, listener.Addr().(*net.TCPAddr).Port))
	r.succeed(r.Exec(program, "--config", config, "migrate"))
	r.succeed(r.Exec(program, "--config", config, "admin", "user", "create",
		"--username=ann", "--password="+password, "--email=ann@example.com", "--must-change-password=false"))
	must(r.t, listener.Close())
	server := r.Command(program, "--config", config, "web")
	server.Dir = r.Root
	must(r.t, server.Start())
	r.t.Cleanup(func() {
		must(r.t, server.Process.Kill())
		_ = server.Wait() // it reports the kill
	})
	g.await("GET", "version", nil)

	g.call("POST", "orgs", object{"username": "team"}, nil)
	g.call("POST", "orgs/team/repos", object{"name": "app", "default_branch": "main"}, nil)
	r.Git("remote", "add", "origin", g.url("team/app"))
	r.Git("push", "origin", "main")
	g.await("GET", "repos/team/app/contents/convene.yaml", nil)
	g.call("POST", "repos/team/app/forks", object{}, nil)
	r.succeed(r.Exec("tea", "logins", "add", "--name=work", "--url=http://"+g.host,
		"--user=ann", "--password="+password, "--scopes=all"))
	return g
}

func (g *gitea) url(repository string) string {
	return fmt.Sprintf("http://ann:%s@%s/%s.git", password, g.host, repository)
}

func (g *gitea) try(method, endpoint string, fields object, result any) error {
	address := fmt.Sprintf("http://ann:%s@%s/api/v1/%s", password, g.host, endpoint)
	request, err := http.NewRequest(method, address, bytes.NewReader(contracts.JSON(fields)))
	must(g.t, err)
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("%s %s: %s: %s", method, endpoint, response.Status, body)
	}
	if result == nil {
		return nil
	}
	return json.Unmarshal(body, result)
}

func (g *gitea) call(method, endpoint string, fields object, result any) {
	g.t.Helper()
	must(g.t, g.try(method, endpoint, fields, result))
}

// await repeats a call until it succeeds, since Gitea does much in the background.
func (g *gitea) await(method, endpoint string, fields object) {
	g.t.Helper()
	deadline := time.Now().Add(sandbox.CommandTimeout)
	for g.try(method, endpoint, fields, nil) != nil {
		if time.Now().After(deadline) {
			g.call(method, endpoint, fields, nil)
			return
		}
		time.Sleep(100 * time.Millisecond)
	}
}

type giteaPull struct {
	URL         string `json:"html_url"`
	Number      int
	Title, Body string
	State       state
	Draft       bool
	Merged      bool
	Head, Base  struct {
		Label string
		Repo  struct {
			Name string `json:"full_name"`
		}
	}
}

func (g *gitea) pulls() []giteaPull {
	var all []giteaPull
	for page := 1; ; page++ {
		var pulls []giteaPull
		g.call("GET", fmt.Sprintf("repos/team/app/pulls?state=all&sort=oldest&page=%d", page), nil, &pulls)
		if len(pulls) == 0 {
			return all
		}
		all = append(all, pulls...)
	}
}

func (g *gitea) requests() []request {
	var requests []request
	for _, p := range g.pulls() {
		if p.Merged {
			p.State = merged
		}
		requests = append(requests, request{
			URL: p.URL, Title: strings.TrimPrefix(p.Title, "WIP: "), Body: p.Body, From: p.Head.Repo.Name,
			Branch: p.Head.Label, Onto: p.Base.Label, State: p.State, Draft: p.Draft,
		})
	}
	return requests
}

func (g *gitea) edit(change func(*request)) {
	r := g.requests()[0]
	change(&r)
	endpoint := fmt.Sprint("repos/team/app/pulls/", g.pulls()[0].Number)
	if r.State == merged {
		g.await("POST", endpoint+"/merge", object{"Do": "squash", "delete_branch_after_merge": true})
		return
	}
	g.call("PATCH", endpoint, object{"title": r.Title, "body": r.Body, "base": r.Onto, "state": r.State}, nil)
}

func TestGiteaClosesNoIssueForAnAgent(t *testing.T) {
	r := newRig(t)
	g := newGitea(r)
	for _, title := range []string{"the agent's", "the user's"} {
		g.call("POST", "repos/team/app/issues", object{"title": title}, nil)
	}
	// A second commit makes the summary the title. No commit's message names the issue.
	branch := r.finishRun("Fixes #1\n\nThis closes #1.")
	r.Git("switch", branch)
	r.Git("commit", "--amend", "--message=Limit the rate")
	r.addToBranch(branch, "more.txt")
	r.pr(0, "Opened")
	g.edit(func(r *request) { r.Body += "\nCloses #2" })
	r.pr(0, "Updated")
	g.edit(func(r *request) { r.State = merged })

	for number, want := range map[int]state{1: open, 2: closed} {
		var issue struct{ State state }
		g.call("GET", fmt.Sprint("repos/team/app/issues/", number), nil, &issue)
		if issue.State != want {
			t.Errorf("issue %d is %s, after %+v", number, issue.State, g.requests())
		}
	}
}

func TestGiteaFindsARequestOnALaterPage(t *testing.T) {
	r := newRig(t)
	g := newGitea(r)
	branch := r.finishRun("Done")
	r.pr(0, "Opened")
	r.Git("push", g.url("ann/app"), branch, branch+":refs/heads/b", branch+":refs/heads/c")
	for _, head := range []string{"ann:b", "ann:c", "ann:" + branch} {
		g.await("POST", "repos/team/app/pulls", object{"title": "other", "head": head, "base": "main"})
	}
	r.pr(0, "Updated the pull request for main: "+g.requests()[0].URL)
	if slices.ContainsFunc(g.requests()[1:], func(other request) bool { return other.Body != "" }) {
		t.Errorf("%+v", g.requests())
	}
}

func TestGiteaRefuses(t *testing.T) {
	r := newRig(t)
	g := newGitea(r)
	g.call("PATCH", "repos/team/app", object{"has_pull_requests": false}, nil)
	r.finishRun("Done")
	r.pr(1, "tea: 404 Not Found")
	g.call("PATCH", "repos/team/app", object{"has_pull_requests": true}, nil)
	r.pr(0, "Opened")
}

// With no CLI, only git meets the server.
func TestGiteaWithACredentialHelperAndLFS(t *testing.T) {
	r := newRig(t)
	g := newGitea(r)
	r.succeed(r.Exec("tea", "logins", "delete", "work"))
	lfs, err := exec.LookPath("git-lfs")
	must(t, err)
	r.Install(lfs)
	r.Git("lfs", "install", "--skip-repo")
	r.Git("lfs", "track", "work.txt")
	r.Git("add", ".")
	r.Git("commit", "--message=Use LFS")
	r.Git("push", "origin", "main")
	r.Git("remote", "set-url", "origin", "http://"+g.host+"/team/app.git")
	r.Git("config", "credential.helper", `!f() { echo username=ann; echo "password=$GIT_PASSWORD"; }; f`)
	r.Env = append(r.Env, "GIT_PASSWORD="+password)

	r.finishRun("Done")
	page := "for main at http://" + g.host + "/team/app/pulls/new/convene/"
	r.pr(0, page)
	r.pr(0, page)
	r.Git("clone", "--branch=convene/a+b", g.url("team/app"), r.Root+"/clone")
	if got := r.Read(r.Root + "/clone/work.txt"); got != "work\n" {
		t.Errorf("a clone has %q", got)
	}
}
