package forge

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"convene/contracts/lazyregexp"
)

// tea is Gitea, through one login of its CLI.
type tea struct {
	Name    string `json:"name"`
	URL     string `json:"url"`
	SSHHost string `json:"ssh_host"`
	Default string `json:"default"`
	route
}

// findTea prefers the default login, where a host has several.
func findTea(a address) login {
	logins, _ := ask[[]tea](command{name: "tea", args: []string{"logins", "list", "--output=json"}})
	var found login
	for _, t := range logins {
		if _, onHost := t.repository(a); onHost && (found == nil || t.Default == "true") {
			found = t
		}
	}
	return found
}

func (t tea) repository(a address) (string, bool) {
	site, _ := parseAddress(t.URL)
	if a.scheme != "ssh" {
		return a.under(site.path), strings.EqualFold(a.host, site.host)
	}
	isHost := func(host string) bool { return strings.EqualFold(a.host, (&url.URL{Host: host}).Hostname()) }
	return a.path, isHost(t.SSHHost) || isHost(site.host)
}

func (t tea) forge(r route) Forge {
	t.route = r
	return t
}

// teaStatus matches the line with which `api --include` begins.
var teaStatus = lazyregexp.New(`(?m)^HTTP/\S+ ([^2].*)$`)

// askTea makes a request of the API. Each field is read from a file, since tea splits an argument at its commas.
func askTea[T any](t tea, method, endpoint string, fields map[string]string) (T, error) {
	args := []string{"api", "--include", "--login=" + t.Name, "--method=" + method}
	for name := range fields {
		args = append(args, "--Field="+name+"=@"+name)
	}
	c := command{name: "tea", args: append(args, endpoint), files: fields}
	var none T
	out, err := c.run()
	if err != nil {
		return none, err
	}
	// tea exits 0 whatever the server says.
	if refusal := teaStatus.FindStringSubmatch(out.stderr); refusal != nil {
		return none, c.failure(errors.New(refusal[1]), out.stdout)
	}
	return decode[T](c, out)
}

func (t tea) pulls() string { return "repos/" + t.into + "/pulls" }

// Requests reads through all the repository's pull requests, since Gitea cannot list those of one branch.
func (t tea) Requests(branch string, since time.Time) ([]Request, error) {
	source, err := askTea[struct{ ID int }](t, "GET", "repos/"+t.from, nil)
	if err != nil {
		return nil, err
	}
	var requests []Request
	for page := 1; ; page++ {
		pulls, err := askTea[[]pull](t, "GET", fmt.Sprintf("%s?state=all&limit=50&page=%d", t.pulls(), page), nil)
		if err != nil {
			return nil, err
		}
		for _, p := range pulls {
			// Unlike the ref, the label keeps the name of a branch that has been deleted.
			if p.Head.Label == branch && p.Head.RepoID == source.ID {
				requests = append(requests, p.request())
			}
		}
		if len(pulls) == 0 || pulls[len(pulls)-1].OpenedAt.Before(since) {
			return requests, nil
		}
	}
}

func (t tea) Open(request NewRequest) (Request, error) {
	if request.Draft {
		request.Title = "WIP: " + request.Title
	}
	fields := map[string]string{
		"title": request.Title,
		"body":  request.Body,
		"base":  request.Onto,
		"head":  t.head(request.Branch),
	}
	reply, err := askTea[pull](t, "POST", t.pulls(), fields)
	return reply.request(), err
}

func (t tea) Update(r Request) error {
	endpoint := fmt.Sprintf("%s/%d", t.pulls(), r.Number)
	_, err := askTea[pull](t, "PATCH", endpoint, map[string]string{"body": r.Body, "base": r.Onto})
	return err
}
