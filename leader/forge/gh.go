package forge

import (
	"fmt"
	"net/url"
	"path"
	"strings"
	"time"

	"convene/contracts"
)

// gh is GitHub, through its CLI.
type gh struct {
	host string
	route
}

// findGH asks for the status, which contacts only a host that gh knows. Its other commands send a token to any.
func findGH(a address) login {
	g := gh{host: a.host}
	// Without --active, which older versions lack, the expired login of a second account is a failure too.
	if g.command("auth", "status", "--active").succeeds() || g.command("auth", "status").succeeds() {
		return g
	}
	return nil
}

func (g gh) repository(a address) (string, bool) { return a.path, a.host == g.host }

func (g gh) forge(r route) Forge { return gh{host: g.host, route: r} }

func (g gh) command(args ...string) command {
	return command{
		name: "gh",
		args: append(args, "--hostname="+g.host),
		env:  []string{"GH_PROMPT_DISABLED=1", "GH_NO_UPDATE_NOTIFIER=1", "GH_FORCE_TTY="},
	}
}

// ghFields are what a pull request is opened or updated with.
type ghFields struct {
	Title    string `json:"title,omitempty"`
	Body     string `json:"body"`
	Base     string `json:"base"`
	Head     string `json:"head,omitempty"`
	HeadRepo string `json:"head_repo,omitempty"`
	Draft    bool   `json:"draft,omitempty"`
}

func (g gh) send(method, endpoint string, fields ghFields) (Request, error) {
	c := g.command("api", "--method="+method, "--input=fields", endpoint)
	c.files = map[string]string{"fields": string(contracts.JSON(fields))}
	reply, err := ask[pull](c)
	return reply.request(), err
}

func (g gh) pulls() string { return "repos/" + g.into + "/pulls" }

func (g gh) Requests(branch string, _ time.Time) ([]Request, error) {
	query := url.Values{"head": {path.Dir(g.from) + ":" + branch}, "state": {"all"}, "per_page": {"100"}}
	pulls, err := ask[[]pull](g.command("api", g.pulls()+"?"+query.Encode()))
	var requests []Request
	for _, p := range pulls {
		requests = append(requests, p.request())
	}
	return requests, err
}

func (g gh) Open(request NewRequest) (Request, error) {
	fields := ghFields{
		Title: request.Title,
		Body:  request.Body,
		Base:  request.Onto,
		Head:  g.head(request.Branch),
		Draft: request.Draft,
	}
	if g.from != g.into && path.Dir(g.from) == path.Dir(g.into) {
		fields.HeadRepo = g.from // the owner does not tell the two apart
	}
	return g.send("POST", g.pulls(), fields)
}

func (g gh) Update(r Request) error {
	_, err := g.send("PATCH", fmt.Sprintf("%s/%d", g.pulls(), r.Number), ghFields{Body: r.Body, Base: r.Onto})
	return err
}

// head returns how GitHub and Gitea name a branch in the repository that is to merge it.
func (r route) head(branch string) string {
	if strings.EqualFold(r.from, r.into) {
		return branch
	}
	return path.Dir(r.from) + ":" + branch
}

// pull is a pull request in the API of GitHub, which Gitea's follows.
type pull struct {
	Number   int       `json:"number"`
	URL      string    `json:"html_url"`
	State    string    `json:"state"`
	Body     string    `json:"body"`
	OpenedAt time.Time `json:"created_at"`
	MergedAt time.Time `json:"merged_at"`
	Head     pullEnd   `json:"head"`
	Base     pullEnd   `json:"base"`
}

type pullEnd struct {
	Ref    string           `json:"ref"`
	Label  string           `json:"label"`
	Commit contracts.Commit `json:"sha"`
	RepoID int              `json:"repo_id"` // only on Gitea
}

func (p pull) request() Request {
	request := Request{Number: p.Number, URL: p.URL, Head: p.Head.Commit, Onto: p.Base.Ref, Body: p.Body}
	switch {
	case !p.MergedAt.IsZero():
		request.State = Merged
	case p.State == "closed":
		request.State = Closed
	}
	return request
}
