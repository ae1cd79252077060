//go:build forges

package forges

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
)

const (
	scriptedHost = "forge.test"
	token        = "dummy-token"
)

// scripted is the API of GitHub or of GitLab, as far as their references describe pull requests.
type scripted struct {
	*rig
	api *http.ServeMux

	mu     sync.Mutex
	stored []request
	calls  int
	// onOpen, if set, is called once a pull request is stored, and may say to lose the reply.
	onOpen func() (lose bool)
	// refusal, if set, is the answer to every request that writes.
	refusal string
}

type object = map[string]any

var repositories = []string{"team/app", "ann/app"}

func newScripted(r *rig) *scripted {
	r.serveSSH("Host work\nHostName ssh." + scriptedHost + "\n")
	s := &scripted{rig: r, api: http.NewServeMux()}
	for _, repository := range repositories {
		r.Git("clone", "--bare", ".", s.dir(repository))
	}
	r.Git("remote", "add", "origin", s.url("team/app"))
	r.Git("fetch", "origin")
	return s
}

func (s *scripted) dir(repository string) string {
	return s.Root + "/repositories/" + repository + ".git"
}

func (s *scripted) url(repository string) string {
	return "git@" + scriptedHost + ":" + repository + ".git"
}

func (s *scripted) requests() []request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.stored)
}

func (s *scripted) edit(change func(*request)) { s.script(func() { change(&s.stored[0]) }) }

// script reads or changes the server's state.
func (s *scripted) script(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

func (s *scripted) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls++
	switch {
	case !strings.Contains(r.Header.Get("Authorization")+r.Header.Get("Private-Token"), token):
		reply(w, http.StatusUnauthorized, object{"message": "Bad credentials"})
	case s.refusal != "" && r.Method != "GET" && !strings.HasSuffix(r.URL.Path, "graphql"):
		_, _ = io.Copy(io.Discard, r.Body) // or the client may see a broken pipe first
		reply(w, http.StatusForbidden, object{"message": s.refusal})
	default:
		s.api.ServeHTTP(w, r)
	}
}

func reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the client may have been killed
}

func (s *scripted) answer(pattern string, body object) {
	s.api.HandleFunc(pattern, func(w http.ResponseWriter, _ *http.Request) { reply(w, http.StatusOK, body) })
}

func (s *scripted) decode(r *http.Request, fields any) {
	decoder := json.NewDecoder(r.Body)
	decoder.DisallowUnknownFields()
	contentType := r.Header.Get("Content-Type")
	if err := decoder.Decode(fields); err != nil || !strings.HasPrefix(contentType, "application/json") {
		s.t.Errorf("%s %s, as %q: %v", r.Method, r.URL, contentType, err)
	}
}

// head returns the commit of a pull request's branch, or "" if that does not exist.
func (s *scripted) head(r request) string {
	out, _ := s.Command("git", "-C", s.dir(r.From), "rev-parse", "-q", "--verify", "refs/heads/"+r.Branch).Output()
	return strings.TrimSpace(string(out))
}

func (s *scripted) open(w http.ResponseWriter, r request, render func(number int) object) {
	isTwin := func(other request) bool {
		return other.State == open && other.From == r.From && other.Branch == r.Branch
	}
	if r.Title == "" || s.head(r) == "" || slices.ContainsFunc(s.stored, isTwin) {
		reply(w, http.StatusUnprocessableEntity, object{"message": "Validation Failed"})
		return
	}
	r.State = open
	r.URL = fmt.Sprintf("https://%s/team/app/pull/%d", scriptedHost, len(s.stored)+1)
	s.stored = append(s.stored, r)
	if s.onOpen != nil && s.onOpen() {
		reply(w, http.StatusGatewayTimeout, object{"message": "Gateway Timeout"})
		return
	}
	reply(w, http.StatusCreated, render(len(s.stored)))
}

func (s *scripted) list(w http.ResponseWriter, r *http.Request, matches func(request) bool, render func(int) object) {
	listed := []object{}
	for i, stored := range slices.Backward(s.stored) {
		if matches(stored) && (stored.State == open || r.FormValue("state") == "all") {
			listed = append(listed, render(i+1))
		}
	}
	reply(w, http.StatusOK, listed)
}

func (s *scripted) update(w http.ResponseWriter, r *http.Request, body, onto string, render func(int) object) {
	number, _ := strconv.Atoi(r.PathValue("number"))
	s.stored[number-1].Body = body
	s.stored[number-1].Onto = onto
	reply(w, http.StatusOK, render(number))
}

// newGitHub logs gh in to a scripted GitHub.
func newGitHub(r *rig) *scripted {
	s := newScripted(r)
	s.answer("GET /api/v3/{$}", object{})
	s.answer("POST /api/graphql", object{"data": object{"viewer": object{"login": "ann"}}})
	s.api.HandleFunc("GET /api/v3/repos/team/app/pulls", func(w http.ResponseWriter, r *http.Request) {
		matches := func(stored request) bool { return path.Dir(stored.From)+":"+stored.Branch == r.FormValue("head") }
		s.list(w, r, matches, s.pull)
	})
	s.api.HandleFunc("POST /api/v3/repos/team/app/pulls", func(w http.ResponseWriter, r *http.Request) {
		var f struct {
			Title, Body, Head, Base string
			Draft                   bool
		}
		s.decode(r, &f)
		opened := request{Title: f.Title, Body: f.Body, From: "team/app", Branch: f.Head, Onto: f.Base, Draft: f.Draft}
		if owner, branch, isFork := strings.Cut(f.Head, ":"); isFork {
			opened.From, opened.Branch = owner+"/app", branch
		}
		s.open(w, opened, s.pull)
	})
	s.api.HandleFunc("PATCH /api/v3/repos/team/app/pulls/{number}", func(w http.ResponseWriter, r *http.Request) {
		var f struct{ Body, Base string }
		s.decode(r, &f)
		s.update(w, r, f.Body, f.Base, s.pull)
	})

	// gh takes no port for a host, but sends everything to a socket if its config says so.
	listener, err := net.Listen("unix", r.Root+"/api")
	must(r.t, err)
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: s}}
	server.Start()
	r.t.Cleanup(server.Close)
	r.Write(r.Home+"/.config/gh/config.yml", "version: 1\nhttp_unix_socket: "+r.Root+"/api\n")
	r.Write(r.Home+"/.config/gh/hosts.yml",
		fmt.Sprintf("%s: {user: ann, oauth_token: %s, users: {ann: {oauth_token: %[2]s}}}\n", scriptedHost, token))
	return s
}

func (s *scripted) pull(number int) object {
	r := s.stored[number-1]
	pull := object{
		"number": number, "html_url": r.URL, "state": r.State, "body": r.Body, "merged_at": nil,
		"head": object{"ref": r.Branch, "sha": s.head(r)}, "base": object{"ref": r.Onto},
	}
	if r.State == merged {
		pull["state"], pull["merged_at"] = closed, "2026-01-02T03:04:05Z"
	}
	return pull
}

// newGitLab logs glab in to a scripted GitLab.
func newGitLab(r *rig) *scripted {
	const requests = "/api/v4/projects/team%2Fapp/merge_requests"
	s := newScripted(r)
	s.answer("GET /api/v4/user", object{"id": 1, "username": "ann"})
	for _, repository := range repositories {
		s.answer("GET /api/v4/projects/"+url.PathEscape(repository), object{"id": projectID(repository)})
	}
	s.api.HandleFunc("GET "+requests, func(w http.ResponseWriter, r *http.Request) {
		s.list(w, r, func(stored request) bool { return stored.Branch == r.FormValue("source_branch") }, s.mergeRequest)
	})
	s.api.HandleFunc("POST /api/v4/projects/{from}/merge_requests", func(w http.ResponseWriter, r *http.Request) {
		var f struct {
			Title, Description string
			Source             string `json:"source_branch"`
			Target             string `json:"target_branch"`
			Project            int    `json:"target_project_id"`
		}
		s.decode(r, &f)
		if f.Project != projectID("team/app") {
			s.t.Errorf("a merge request for the project %d", f.Project)
		}
		opened := request{Body: f.Description, From: r.PathValue("from"), Branch: f.Source, Onto: f.Target}
		opened.Title, opened.Draft = strings.CutPrefix(f.Title, "Draft: ")
		s.open(w, opened, s.mergeRequest)
	})
	s.api.HandleFunc("PUT "+requests+"/{number}", func(w http.ResponseWriter, r *http.Request) {
		var f struct {
			Description string
			Target      string `json:"target_branch"`
		}
		s.decode(r, &f)
		s.update(w, r, f.Description, f.Target, s.mergeRequest)
	})

	server := httptest.NewServer(s)
	r.t.Cleanup(server.Close)
	for key, value := range map[string]string{
		"token": token, "api_protocol": "http", "api_host": server.Listener.Addr().String(),
	} {
		r.succeed(r.Exec("glab", "config", "set", key, value, "--host", scriptedHost))
	}
	return s
}

func projectID(repository string) int { return slices.Index(repositories, repository) + 1 }

func (s *scripted) mergeRequest(number int) object {
	r := s.stored[number-1]
	return object{
		"iid": number, "web_url": r.URL, "state": strings.Replace(string(r.State), "open", "opened", 1),
		"description": r.Body, "sha": s.head(r), "target_branch": r.Onto, "source_project_id": projectID(r.From),
	}
}
